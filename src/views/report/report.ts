// What the page is made from.
import type { BrokenRecord, CriterionView, LedgerView, RunStatus, Status } from "../../../gen/types.ts";
import type { Standings } from "../../model/backlog/state.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import type { Story } from "../../model/ledger/story.ts";

export interface ReportedGoal extends GoalSummary, Story {
  /** The arguments that name the goal on the command line. */
  words: string;
  ledger: LedgerView;
  criteria: CriterionView[];
  run?: RunStatus;
}

/** Its lists are those of `goal status`, in full. */
export interface Report extends Omit<Status, "totals"> {
  goals: readonly ReportedGoal[];
  broken: readonly BrokenRecord[];
  /** The goal that the page opens on. */
  focus?: string;
  standings: Standings;
}
