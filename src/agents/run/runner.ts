import type { ConfirmedLedger, LedgerItem, RunInput, RunResult, Setback } from "../../../gen/types.ts";
import type { FinishRequest } from "../../gate/finish.ts";
import type { Checked } from "../../gate/verify.ts";
import { type GoalHandle, readMending } from "../../record/context.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { regressions } from "../../record/format/terms.ts";
import type { Tree } from "../../record/tree/listing.ts";
import type { Moment } from "../../system/clock.ts";
import { GoalError } from "../../system/errors.ts";
import { signalGroup } from "../../system/process.ts";
import { advance, type Move, type Progress, type Stall } from "../loop/next-step.ts";
import { type AgentRequest, Caller } from "./caller.ts";
import type { ConfirmedCopy } from "./confirm.ts";
import type { Supervisor } from "./supervisor.ts";

export type RunOptions = Omit<RunInput, "all" | "goal" | "goalDir" | "goalsRoot"> & {
  agent: string;
  planOnly: boolean;
};

/** What a run has learned so far. It is kept nowhere, so the next run learns it again. Each step gives the next. */
export interface RunState {
  /** A plan was asked for and not made yet. */
  readonly replan: boolean;
  /** The checks of the project and of the goal's achieved parts. */
  readonly inherited: readonly LedgerItem[];
  /** Achieved parts stand for the goal's work. */
  readonly hasParts?: boolean;
  /** The latest round of the whole ledger, until an agent works again. */
  readonly checked?: Checked;
  /** The build step under way, with the files and the count of proven items as they were before it. */
  readonly step?: { request: AgentRequest; tree: Tree; proven: number };
  /** Whether the last step changed a file, until that step is counted in `progress`. */
  readonly changedFiles?: boolean;
  readonly progress?: Progress;
  /** How often the work was sent back by each second opinion, and by the gate for what only a person can accept. */
  readonly rejections: Readonly<{ review: number; holdout: number; gate: number }>;
}

/** What a step leaves: the next state, and perhaps the end of the run. */
export interface Turn {
  state: RunState;
  stall?: Stall;
  achieved?: GoalRecord;
}

/** Adds the latest failure to the progress. Each step is counted only once. */
export function withFailure(state: RunState, failure: string, proven: number): RunState {
  const { progress, changedFiles } = state;
  if (progress && changedFiles === undefined) return state;
  return {
    ...state,
    progress: advance(progress, { failure, proven, changedFiles }),
    changedFiles: undefined,
  };
}

export interface Proven {
  /** The record as it is once achieved. It has not been stored. */
  achieved: GoalRecord;
  store(): Promise<void>;
}

/**
 * Achieves a goal whose work is done, or says why not. `prove` takes the workspace, as it is then, through the gate,
 * together with `guards`, which are other goals' checks. Giving nothing means that the goal is achieved and stored.
 */
export type Conclude = (
  prove: (guards?: LedgerItem[]) => Promise<Proven | Setback | Stall>,
) => Promise<Setback | Stall | undefined>;

/** What a run does differently in a fleet's workplace. */
export interface Surroundings {
  conclude: Conclude;
  /** Makes one call of the builder. */
  building<T>(call: () => Promise<T>): Promise<T>;
  /** Runs checks. `failed` says whether the outcome would send the agent back to work. */
  checking<T>(run: () => Promise<T>, failed: (outcome: T) => unknown): Promise<T>;
  /** What a person's approval of this work adds to the finish. It lapses when an agent is called. */
  approval?: Pick<FinishRequest, "approvedBy" | "despite"> & { timeout?: number };
}

/** One run of one goal, while its lease is held: its ways to read and change the record. */
export class Runner extends Caller<RunOptions> {
  private called = false;
  private readonly sawOpen: boolean;

  constructor(
    goal: GoalHandle,
    options: RunOptions,
    supervisor: Supervisor,
    record: GoalRecord,
    readonly confirmed: ConfirmedCopy,
    readonly surroundings: Surroundings,
  ) {
    super(goal, options, supervisor, record.goal);
    this.sawOpen = record.goal.status.outcome === "open";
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

  override setAgentPid(pid: number | undefined): void {
    this.called = true;
    const steps = Math.max(this.status.steps, this.confirmed.value!.steps);
    this.confirmed.update({ agent: pid === undefined ? undefined : identify(pid), steps });
  }
}

// An agent's group kills itself when its runner dies. This is the second guard, for an agent that disarmed the first.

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
    await new Promise((done) => setTimeout(done, POLL_MS));
  }
}
