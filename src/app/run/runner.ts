import type { LedgerItem, RunInput, RunResult } from "../../../gen/types.ts";
import { regressions } from "../../model/ledger/terms.ts";
import { advance, type Progress } from "../../model/loop/progress.ts";
import type { Move } from "../../model/loop/stalls.ts";
import type { GoalRecord, Moment } from "../../model/record/record.ts";
import type { ConfirmedCopy } from "../../stores/home/confirmed.ts";
import type { Tree } from "../../worktree/listing.ts";
import type { GoalHandle } from "../context.ts";
import { readMending } from "../editing/recover.ts";
import type { Checked } from "../proving/verify.ts";
import { Caller } from "./caller.ts";
import { identify } from "./orphan.ts";
import type { AgentRequest } from "./request.ts";
import type { Supervisor } from "./supervisor.ts";

export type RunOptions = Omit<RunInput, "all" | "goal" | "goalDir" | "goalsRoot"> & { planOnly: boolean };

/** One run of one goal, while its lease is held. */
export class Runner extends Caller<RunOptions> {
  /** A plan was asked for and not made yet. */
  replan: boolean;
  inherited: LedgerItem[] = [];
  /** The goal as this run has proven it. */
  achieved?: GoalRecord;
  /** The latest round of the whole ledger, until an agent works again. */
  checked?: Checked;
  /** The build step under way, with the files and the count of proven items as they were before it. */
  step?: { request: AgentRequest; tree: Tree; proven: number };
  /** Whether the last step changed a file. `countFailure` clears it once that step is counted. */
  changedFiles?: boolean;
  progress?: Progress;
  /** How often each second opinion has sent the work back in this run. */
  readonly rejections = { review: 0, holdout: 0 };
  /** Whether this run has started an agent. */
  hasCalled = false;
  private readonly sawOpen: boolean;

  constructor(
    goal: GoalHandle,
    options: RunOptions,
    supervisor: Supervisor,
    record: GoalRecord,
    readonly confirmed: ConfirmedCopy,
  ) {
    super(goal, options, supervisor, record.goal);
    this.replan = options.replan;
    this.sawOpen = record.goal.status.outcome === "open";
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

  /** Changes the record, and then the run's state. */
  async move(transition: (record: GoalRecord, moment: Moment) => Move): Promise<GoalRecord> {
    const { record, result } = await this.goal.goals.update(this.goal.id, transition);
    this.update(result);
    return record;
  }

  /** Updates `progress` with the latest failure. Each step is counted only once. */
  countFailure(failure: string, proven: number): void {
    const { progress, changedFiles } = this;
    if (progress && changedFiles === undefined) return;
    this.progress = advance(progress, { failure, proven, changedFiles });
    this.changedFiles = undefined;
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
    else if (this.state.phase !== "Stalled") this.update({ phase, message, question });
  }

  override setAgentPid(pid: number | undefined): void {
    this.hasCalled = true;
    const steps = Math.max(this.state.steps, this.confirmed.value!.steps);
    this.confirmed.update({ agent: pid === undefined ? undefined : identify(pid), steps });
  }
}
