import { GOAL } from "../../../support/sandbox.ts";

/** Runs `goal` under GNU time from now on, and gives the list to which each run's cost is added. */
export function measure(box) {
  const runs = [];
  const start = box.start;
  const report = `${box.base}/time`;
  box.start = (program, args, options) => {
    if (program !== GOAL && !args.includes(GOAL)) return start.call(box, program, args, options);
    const started = start.call(box, "/usr/bin/time", [
      "-q",
      "-o",
      report,
      "-f",
      "%e %U %S %M",
      program,
      ...args,
    ], options);
    const done = started.done.then((result) => {
      const [seconds, user, system, kib] = Deno.readTextFileSync(report).trim().split(" ").map(Number);
      runs.push({
        args,
        refused: result.code !== 0,
        seconds,
        cpu: user + system,
        megabytes: kib * 1024 / 1e6,
      });
      return result;
    });
    return { ...started, done };
  };
  return runs;
}
