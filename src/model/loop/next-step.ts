// What a run does next. It goes by the record and by checks that it has just run, so resuming is running again.
import type { ConfirmedLedger, LedgerItem, RunResult, RunStatus } from "../../../gen/types.ts";
import { listSome, plural } from "../base/text.ts";
import { workItems } from "../ledger/protection.ts";
import { regressions } from "../ledger/terms.ts";
import type { GoalRecord } from "../record/record.ts";
import { type Progress, whyStuck } from "./progress.ts";

export type { Setback } from "../../../gen/types.ts";

/** Why a run ends short of its goal. */
export interface Stall {
  reason: RunResult["reason"];
  message: string;
  /** What to do, where the reason's usual advice does not fit. */
  hint?: string;
}

export type Step =
  | { do: "stop" | "resume" | "plan" | "check" | "build" | "finish" }
  | { do: "approve"; items: LedgerItem[] }
  | ({ do: "stall" } & Stall);

export interface Situation {
  record: GoalRecord;
  run: RunStatus;
  confirmed?: ConfirmedLedger;
  /** How the whole ledger did, if this run has checked it since an agent last worked. */
  checks?: "pass" | "fail";
  progress?: Progress;
  /** The checks of the goal's achieved parts, which run when it is finished. */
  inherited: readonly LedgerItem[];
  maxSteps: number;
  /** A plan was asked for, and this run has not made it yet. */
  replan: boolean;
  /** Stop once the ledger exists. */
  planOnly: boolean;
}

/** The higher of the two stored counts, so that an agent cannot gain steps by editing the home. */
export function stepsTaken(run: RunStatus, confirmed: ConfirmedLedger | undefined): number {
  return Math.max(run.steps, confirmed?.steps ?? 0);
}

/** Whether a step was started and not completed. It is taken up again without being counted again. */
export function isMidStep({ job }: RunStatus): boolean {
  return job?.kind === "build" && !job.done;
}

/** Whether a run stalled the goal, and not a person. Only then may a run resume it. */
export function isOwnStall(run: RunStatus | undefined, { goal }: GoalRecord): boolean {
  return run?.stalledGeneration === goal.status.lifecycleGeneration;
}

export function nextStep(situation: Situation): Step {
  const { record, run, confirmed, checks, progress, inherited, maxSteps, replan, planOnly } = situation;
  const { spec, status } = record.goal;
  const stall = (reason: Stall["reason"], message: string): Step => ({ do: "stall", reason, message });

  const lost = confirmed ? regressions(confirmed.terms, record) : [];
  if (lost.length > 0) return stall("LedgerRegressed", `Since the ledger was confirmed, ${listSome(lost)}`);
  if (status.outcome === "achieved" && confirmed?.closedByAgent) {
    return stall("LedgerRegressed", "The record was marked achieved during a run, and not by the gate");
  }
  if (status.outcome !== "open") return { do: "stop" };
  if (status.execution !== "active") return { do: isOwnStall(run, record) ? "resume" : "stop" };
  if (run.phase === "Stalled" || run.phase === "Converged") return { do: "resume" };

  if (replan || (workItems(record).length === 0 && (planOnly || inherited.length === 0))) {
    return { do: "plan" };
  }
  if (planOnly) return { do: "stop" };
  const approved = new Set(confirmed?.approved);
  const unapproved = [...spec.ledger ?? [], ...inherited].filter((item) => !approved.has(item.id));
  if (unapproved.length > 0) return { do: "approve", items: unapproved };

  if (!checks) return { do: "check" };
  if (checks === "pass" && !run.setback) return { do: "finish" };
  if (isMidStep(run)) return { do: "build" };
  const cause = run.setback ? `. Last: ${run.setback.message}` : "";
  const stuck = progress && whyStuck(progress);
  if (stuck) return stall("NoProgress", stuck + cause);
  if (stepsTaken(run, confirmed) >= maxSteps) {
    return stall("BudgetExhausted", `The budget of ${plural(maxSteps, "step")} is spent${cause}`);
  }
  return { do: "build" };
}
