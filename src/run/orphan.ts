// An agent's group kills itself when its runner dies. This is the second guard, for an agent that disarmed the first.
import type { ConfirmedLedger } from "../../gen/types.ts";
import { GoalError } from "../domain/base/errors.ts";
import { signalGroup } from "../proof/process.ts";

type Agent = NonNullable<ConfirmedLedger["agent"]>;

const POLL_MS = 50;
const POLLS = 100;

/** When a living process started, in a form that only needs to be compared. Empty if there is no such process. */
function startTime(pid: number): string {
  try {
    if (Deno.build.os === "linux") {
      const [state, ...fields] = Deno.readTextFileSync(`/proc/${pid}/stat`).replace(/^.*\) /s, "").split(" ");
      return state === "Z"
        ? ""
        : `${Deno.readTextFileSync("/proc/sys/kernel/random/boot_id").trim()} ${fields[18]}`;
    }
    const { stdout } = new Deno.Command("ps", { args: ["-o", "lstart=", "-p", String(pid)] }).outputSync();
    return new TextDecoder().decode(stdout).trim();
  } catch {
    return "";
  }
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
