// An agent's group kills itself when its runner dies. This is the second guard, for an agent that disarmed the first.
import type { ConfirmedLedger } from "../../../gen/types.ts";
import { signalGroup } from "../../exec/process.ts";
import { GoalError } from "../../model/base/errors.ts";

type Agent = NonNullable<ConfirmedLedger["agent"]>;

const POLL_MS = 50;
const POLLS = 100;
/** Counted from the field after the state. */
const START_TIME_FIELD = 18;

/** When a living process started, in a form that only needs to be compared. Empty if there is no such process. */
function startTime(pid: number): string {
  const output = (program: string, ...args: string[]) =>
    new TextDecoder().decode(new Deno.Command(program, { args, stderr: "null" }).outputSync().stdout).trim();
  if (Deno.build.os !== "linux") return output("ps", "-o", "lstart=", "-p", String(pid));
  // Deno reads /proc only with every permission, and we have no network permission.
  const [boot, stat] = output("cat", "/proc/sys/kernel/random/boot_id", `/proc/${pid}/stat`).split("\n");
  const [state, ...fields] = stat?.replace(/^.*\) /, "").split(" ") ?? [];
  return !state || state === "Z" ? "" : `${boot} ${fields[START_TIME_FIELD]}`;
}

export function identify(pid: number): Agent {
  return { pid, started: startTime(pid) };
}

/** Ends the agent of a run that died. A later process that has the same number is left alone. */
export async function endOrphan({ pid, started }: Agent): Promise<void> {
  for (let poll = 0; started && startTime(pid) === started; poll++) {
    if (poll === POLLS) {
      throw new GoalError(
        "run-in-progress",
        `The last run's agent, process ${pid}, will not end`,
        "End it, then run again",
      );
    }
    signalGroup(pid, "SIGKILL");
    await new Promise((done) => setTimeout(done, POLL_MS));
  }
}
