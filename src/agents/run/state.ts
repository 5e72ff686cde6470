import type { LedgerItem } from "../../../gen/types.ts";
import type { Checked } from "../../gate/verify.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import type { Tree } from "../../record/tree/listing.ts";
import { advance, type Progress, type Stall } from "../loop/next-step.ts";
import type { AgentRequest } from "./request.ts";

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
  /** A finish has met a setback, so trying again on a person's approval alone would only meet it again. */
  readonly wasSetBack?: boolean;
  /** How often the work was sent back by each second opinion, and by the gate for what only a person can accept. */
  readonly rejections: Readonly<{ review: number; holdout: number; gate: number }>;
}

/** What a step leaves: the next state, and perhaps the end of the run. */
export interface StepResult {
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
