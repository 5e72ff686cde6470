// Single measurements at sizes that the other tables do not reach.
import { GOAL } from "../paths.ts";
import { type Call, measure, median, printHeader, printRow } from "./measure.ts";
import { VERSION, type Workbench } from "./workbench.ts";

/** What the fingerprint adds to a command, beside `git status` on the same tree. */
export async function benchFingerprint(bench: Workbench): Promise<void> {
  const status: Call = { argv: ["git", "status"], cwd: bench.root };
  const without = await measure(bench.call("ledger list main"), status);
  bench.write("done", "");
  await bench.goal("verify main");
  const withTree = await measure(bench.call("ledger list main"), status);
  printHeader("The fingerprint of 50,000 files", "Adds: ms", "`git status`: ms", "Ratio");
  printRow(withTree.ms - without.ms, withTree.ms / withTree.ratio, withTree.ratio - without.ratio);
}

const STEPS = 200;
const WINDOW = 20;

/** The time from one step to the next, with an agent and a check that do next to nothing. */
export async function benchLoop(bench: Workbench): Promise<void> {
  // The check must fail in a new way each time, or the run would end for lack of progress.
  await bench.goal("init --title T --goal-id loop --item I --verify cat+edits+&&+false");
  const args = ["run", "loop", "--yes", "--agent", "printf x >> edits", "--max-steps", String(STEPS + 1)];
  const child = new Deno.Command(GOAL, { args, cwd: bench.root, stdout: "null", stderr: "piped" }).spawn();
  const starts: number[] = [];
  for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
    if (/\] Step \d+/.test(text)) starts.push(performance.now());
  }
  await child.status;
  if (starts.length !== STEPS + 1) throw new Error(`Expected ${STEPS + 1} steps, but saw ${starts.length}`);
  const steps = starts.slice(1).map((time, index) => time - starts[index]);
  printHeader(
    "One step of `goal run`",
    `First ${WINDOW} steps: ms`,
    `Steps ${STEPS - WINDOW + 1} to ${STEPS}: ms`,
  );
  printRow(median(steps.slice(0, WINDOW)), median(steps.slice(-WINDOW)));
  bench.reset();
}

export async function benchHugeCatalog(bench: Workbench, empty: Call): Promise<void> {
  printHeader("100,000 goals", "Command", "ms", "MB");
  const rows: [string, (() => void)?][] = [
    ["list", () => bench.remove(".git/goal/index")],
    ["list"],
    ["ready"],
    ["graph"],
    ["resume"],
    ["validate"],
    [
      `set-relationships main --expected-resource-version ${VERSION} --depends-on task-099999`,
      () => bench.reset(),
    ],
  ];
  for (const [args, prepare] of rows) {
    const { ms, megabytes } = await measure(bench.call(args), empty, prepare);
    printRow(
      `\`${args.split(" ")[0]}\`${args === "list" && prepare ? ", with no index" : ""}`,
      ms,
      megabytes,
    );
  }
}
