import type { RunInput } from "../../../gen/types.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { readGoal } from "../../stores/codec/load.ts";
import { type Transition, updateGoal } from "../../stores/folder/update.ts";
import type { ConfirmedCopy } from "../../stores/home/confirmed.ts";
import type { Workspace } from "../../system/workspace.ts";

export type RunOptions = Omit<RunInput, "all" | "goal" | "goalDir" | "goalsRoot"> & { planOnly: boolean };

/** One run of one goal, while its lease is held. */
export class Runner {
  /** A plan was asked for and not made yet. */
  replan: boolean;
  /** Every check has run, and no agent has worked since. */
  checked = false;
  /** This run took the goal through the gate. */
  finished = false;
  private sawOpen = false;
  private readonly started = performance.now();

  constructor(
    readonly ws: Workspace,
    readonly dir: string,
    readonly options: RunOptions,
    readonly confirmed: ConfirmedCopy,
  ) {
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
    const record = await readGoal(this.ws, this.dir);
    const { outcome } = record.goal.status;
    const suspect = outcome === "superseded" || (outcome === "achieved" && !this.finished);
    if (suspect && this.sawOpen && this.confirmed.value) this.confirmed.update({ closedByAgent: true });
    this.sawOpen ||= outcome === "open";
    return record;
  }

  /** Commits a transition, unless the goal was stopped from outside meanwhile. Then it gives nothing. */
  async whileActive(transition: Transition): Promise<GoalRecord | undefined> {
    let applied = false;
    const record = await updateGoal(this.ws, this.dir, {}, (current, moment) => {
      applied = current.goal.status.execution === "active";
      return applied ? transition(current, moment) : current;
    });
    return applied ? record : undefined;
  }
}
