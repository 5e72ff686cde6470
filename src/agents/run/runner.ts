import type {
  ConfirmedLedger,
  Goal,
  LedgerItem,
  RunInput,
  RunResult,
  RunStatus,
  Setback,
} from "../../../gen/types.ts";
import { readRun, writeRun } from "../../backlog/run-state.ts";
import type { FinishRequest } from "../../gate/finish.ts";
import { type GoalHandle, keyOf, readMending } from "../../record/context.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { regressions } from "../../record/format/terms.ts";
import { changedPaths, type Tree } from "../../record/tree/listing.ts";
import { readTree } from "../../record/tree/tree.ts";
import { type Moment, sleep } from "../../system/clock.ts";
import { GoalError } from "../../system/errors.ts";
import { signalGroup } from "../../system/process.ts";
import type { Move, Stall } from "../loop/next-step.ts";
import { confirmedCopyOf } from "./confirm.ts";
import type { Supervisor } from "./supervisor.ts";

export type RunOptions = Omit<RunInput, "all" | "goal" | "goalDir" | "goalsRoot"> & {
  agent: string;
  planOnly: boolean;
};

export interface Proven {
  /** The record as it is once achieved. It has not been stored. */
  achieved: GoalRecord;
  store(): Promise<void>;
}

/**
 * Achieves a goal whose work is done, or says why not. `prove` takes the workspace, as it is then, through the gate,
 * together with `landed`, the checks of other goals. Giving nothing means that the goal is achieved and stored.
 */
export type Conclude = (
  prove: (landed?: LedgerItem[]) => Promise<Proven | Setback | Stall>,
) => Promise<Setback | Stall | undefined>;

/** What a run does differently in a fleet's workplace. */
export interface Surroundings {
  conclude: Conclude;
  /** Makes one call of the builder. */
  building<T>(call: () => Promise<T>): Promise<T>;
  /** Runs checks. `failed` says whether the outcome would send the agent back to work. */
  checking<T>(run: () => Promise<T>, failed: (outcome: T) => unknown): Promise<T>;
  /** What a person's approval of this work adds to the finish. */
  approval?: Pick<FinishRequest, "approvedBy" | "despite"> & { timeout?: number };
}

export const IN_PLACE: Surroundings = {
  async conclude(prove) {
    const proof = await prove();
    return "achieved" in proof ? void await proof.store() : proof;
  },
  building: (call) => call(),
  checking: (run) => run(),
};

const LOG_BYTES = 64 * 1024 * 1024;

/** One run of one goal: its ways to read and change the record, and the status that others see of it. */
export class Runner {
  /** Read from the home once and then kept in memory, since an agent could edit the stored copy. */
  private current: RunStatus;
  private lastSaid = "";
  private called = false;
  private readonly started = performance.now();

  /** `stored` is the goal as the run found it. */
  constructor(
    readonly goal: GoalHandle,
    readonly options: RunOptions,
    readonly supervisor: Supervisor,
    private readonly stored: Goal,
    readonly confirmed = confirmedCopyOf(goal),
    readonly surroundings = IN_PLACE,
  ) {
    this.current = readRun(goal.home, keyOf(goal), stored) ?? { phase: "Planning", steps: 0 };
  }

  private get sawOpen(): boolean {
    return this.stored.status.outcome === "open";
  }

  /** A person's approval of the work, until an agent is called. */
  get approval(): Surroundings["approval"] {
    return this.called ? undefined : this.surroundings.approval;
  }

  get status(): RunStatus {
    return this.current;
  }

  get interruption(): AbortSignal {
    return this.goal.ws.system.interruption();
  }

  update(change: Partial<RunStatus>): void {
    const status = { ...this.current, ...change };
    if (JSON.stringify(status) === JSON.stringify(this.current)) return;
    writeRun(this.goal.home, keyOf(this.goal), this.stored, this.current = status);
  }

  /** Tells whoever is watching, with the time since the run began. */
  announce(text: string): void {
    const seconds = Math.floor((performance.now() - this.started) / 1000);
    this.lastSaid = `[${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}] ${text}`;
    this.goal.ws.system.say(this.lastSaid);
  }

  /** The files that differ from `before`, except this run's own log (such as `nohup.out`). */
  async editedSince(before: Tree, now?: Tree): Promise<string[]> {
    const { root, disk } = this.goal.ws;
    const isOwnLog = (file: string) =>
      disk.stat(file)?.isFile && new TextDecoder().decode(disk.read(file, LOG_BYTES)).includes(this.lastSaid);
    return changedPaths(before, now ?? await readTree(root)).filter((name) => !isOwnLog(`${root}/${name}`));
  }

  /** Whether this run has started an agent. */
  get hasCalled(): boolean {
    return this.called;
  }

  /** Reads the goal. If it was achieved or superseded during this run, records that the agent did it. */
  async read(): Promise<GoalRecord> {
    const record = await readMending(this.goal);
    const suspect = ["achieved", "superseded"].includes(record.goal.status.outcome);
    if (suspect && this.sawOpen && this.confirmed.value) this.confirmed.update({ closedByAgent: true });
    return record;
  }

  isIntact(record: GoalRecord): boolean {
    return regressions(this.confirmed.value!.terms, record).length === 0;
  }

  /** Whether what the run has been doing is still wanted: nobody has stopped the goal or weakened its terms. */
  mayGoOn(record: GoalRecord): boolean {
    return record.goal.status.execution === "active" && this.isIntact(record);
  }

  /** Changes the record, and then the run's status. */
  async move(transition: (record: GoalRecord, moment: Moment) => Move): Promise<GoalRecord> {
    const { record, result } = await this.goal.goals.update(this.goal.id, transition);
    this.update(result);
    return record;
  }

  /** Stores how the run ended, so that `show` and `report` do not present it as still running. */
  close({ phase, message, question }: RunResult, record: GoalRecord | undefined): void {
    if (record && this.confirmed.value && this.isIntact(record)) {
      this.confirmed.update({
        agentMayHaveEdited: undefined,
        ...phase === "Converged" && { closedByAgent: undefined },
      });
    }
    if (!this.sawOpen || phase === "Planned") return;
    if (phase === "Converged") this.update({ phase, job: undefined });
    else if (this.status.phase !== "Stalled") this.update({ phase, message, question });
  }

  /** Called with an agent's PID when it starts, and with `undefined` when it has ended. */
  setAgentPid(pid: number | undefined): void {
    this.called = true;
    if (!this.confirmed.value) return;
    const steps = Math.max(this.status.steps, this.confirmed.value.steps);
    this.confirmed.update({ agent: pid === undefined ? undefined : identify(pid), steps });
  }
}

// An agent's group kills itself when its runner dies. This is the second guard, for an agent that disarmed the first.

type Agent = NonNullable<ConfirmedLedger["agent"]>;

const POLL_SECONDS = 0.05;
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

function identify(pid: number): Agent {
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
    await sleep(POLL_SECONDS);
  }
}
