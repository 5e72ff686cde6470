// What a stall does to the record and to the run's state, and what resuming undoes.
import type { RunStatus, StallReason } from "../../../gen/types.ts";
import { headBytes, trim } from "../base/text.ts";
import type { GoalRecord, Moment } from "../record/record.ts";
import { suspend, wake } from "../transitions/lifecycle.ts";
import { isOwnStall, type Stall } from "./next-step.ts";

/** The record after a transition, and what changes in the run's state with it. */
export interface Move {
  record: GoalRecord;
  result: Partial<RunStatus>;
}

/** The state in which each stall leaves the goal. Other reasons, such as Ctrl-C, do not change the record. */
const EXECUTIONS: Record<StallReason, "blocked" | "waiting"> = {
  EmptyLedger: "blocked",
  NothingToProve: "blocked",
  LedgerRegressed: "blocked",
  NoProgress: "blocked",
  BudgetExhausted: "blocked",
  StepFailed: "blocked",
  HoldoutFailed: "blocked",
  ReviewRejected: "blocked",
  ApprovalNeeded: "waiting",
  ReviewNeeded: "waiting",
};

export function isStallReason(reason: string): reason is StallReason {
  return reason in EXECUTIONS;
}

/** Stops the goal, unless someone else already has. */
export function stall(record: GoalRecord, { reason, message }: Stall, moment: Moment): Move {
  const text = trim(headBytes(message, 2048));
  if (record.goal.status.execution !== "active" || !isStallReason(reason)) return { record, result: {} };
  const stopped = suspend(record, { as: EXECUTIONS[reason], reason: `${reason}: ${text}` }, moment);
  const stalledGeneration = stopped.goal.status.lifecycleGeneration;
  return { record: stopped, result: { phase: "Stalled", reason, message: text, stalledGeneration } };
}

export function resume(record: GoalRecord, run: RunStatus): Move {
  if (record.goal.status.execution !== "active" && !isOwnStall(run, record)) return { record, result: {} };
  return {
    record: wake(record),
    result: {
      phase: record.goal.spec.ledger ? "Building" : "Planning",
      reason: undefined,
      message: undefined,
      question: undefined,
      stalledGeneration: undefined,
    },
  };
}
