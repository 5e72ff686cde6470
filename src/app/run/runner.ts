import type { ItemStatus, RunInput, RunStatus } from "../../../gen/types.ts";
import { itemStatuses } from "../../model/ledger/observations.ts";
import { NEW_RUN } from "../../model/loop/transitions.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { ConfirmedCopy } from "../../stores/home/confirmed.ts";
import { readRun, writeRun } from "../../stores/home/runs.ts";
import type { Transition } from "../../stores/store.ts";
import type { Workspace } from "../../system/workspace.ts";
import { keyOf, type OpenGoal } from "../context.ts";
import { roundsOf } from "../judge.ts";
import { readMending } from "../recover.ts";

export type RunOptions = Omit<RunInput, "all" | "goal" | "goalDir" | "goalsRoot"> & { planOnly: boolean };

/** One run of one goal, while its lease is held. */
export class Runner {
  readonly ws: Workspace;
  /** A plan was asked for and not made yet. */
  replan: boolean;
  /** Every check has run, and no agent has worked since. */
  checked = false;
  /** This run took the goal through the gate. */
  finished = false;
  private sawOpen = false;
  private readonly started = performance.now();

  constructor(
    readonly goal: OpenGoal,
    readonly options: RunOptions,
    readonly confirmed: ConfirmedCopy,
  ) {
    this.ws = goal.ws;
    this.replan = options.replan;
  }

  get interrupted(): boolean {
    return this.ws.system.interruption().aborted;
  }

  /** Tells whoever is watching, with the time since the run began. */
  announce(text: string): void {
    const seconds = Math.floor((performance.now() - this.started) / 1000);
    this.ws.system.say(`[${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}] ${text}`);
  }

  /** Reads the goal. Only the agent, or code that it wrote, can have achieved it behind the run's back. */
  async read(): Promise<GoalRecord> {
    const record = await readMending(this.goal);
    const { outcome } = record.goal.status;
    const suspect = outcome === "superseded" || (outcome === "achieved" && !this.finished);
    if (suspect && this.sawOpen && this.confirmed.value) this.confirmed.update({ closedByAgent: true });
    this.sawOpen ||= outcome === "open";
    return record;
  }

  state(record: GoalRecord): RunStatus {
    return readRun(this.goal.home, keyOf(this.goal), record.goal) ?? NEW_RUN;
  }

  save(record: GoalRecord, run: RunStatus): void {
    writeRun(this.goal.home, keyOf(this.goal), record.goal, run);
  }

  statuses(record: GoalRecord): ItemStatus[] {
    return itemStatuses(record, roundsOf(this.goal, record));
  }

  /** Changes the record, and then the run's state. */
  async move(transition: Transition<RunStatus>): Promise<GoalRecord> {
    const { record, result } = await this.goal.goals.update(this.goal.id, transition);
    this.save(record, result);
    return record;
  }
}
