// The reconciler. It looks only at what is stored, so resuming is just running again.
import type { ConfirmedLedger, LedgerItem, RunStatus, StallReason } from "../../../gen/types.ts";
import { listSome, plural } from "../base/text.ts";
import { proseCriteria, provesNothing } from "../gate/obstacles.ts";
import { itemStatuses, type KeptRound } from "../ledger/observations.ts";
import { workItems } from "../ledger/protection.ts";
import { regressions } from "../ledger/terms.ts";
import type { GoalRecord } from "../record/record.ts";

export interface Stall {
  reason: StallReason;
  message: string;
}

export type Step =
  | { do: "stop" | "resume" | "plan" | "check" | "build" | "finish" }
  | { do: "approve"; items: LedgerItem[] }
  | ({ do: "stall" } & Stall);

export interface Situation {
  record: GoalRecord;
  run?: RunStatus;
  rounds: readonly KeptRound[];
  confirmed?: ConfirmedLedger;
  maxSteps: number;
  /** A plan was asked for, and this run has not made it yet. */
  replan: boolean;
  /** This run has run every check, and no agent has worked since. */
  checked: boolean;
  /** Stop once the ledger exists. */
  planOnly: boolean;
}

const MOST_IDLE_STEPS = 3;

/** The confirmed copy counts too, so that editing the home buys no steps. */
export function stepsTaken(run: RunStatus | undefined, confirmed: ConfirmedLedger | undefined): number {
  return Math.max(run?.steps ?? 0, confirmed?.steps ?? 0);
}

export function nextStep(
  { record, run, rounds, confirmed, maxSteps, replan, checked, planOnly }: Situation,
): Step {
  const { spec, status } = record.goal;
  const ledger = itemStatuses(record, rounds);
  const stall = (reason: StallReason, message: string): Step => ({ do: "stall", reason, message });

  const lost = confirmed ? regressions(confirmed.terms, record) : [];
  if (lost.length > 0) return stall("LedgerRegressed", `Since the ledger was confirmed, ${listSome(lost)}`);
  if (status.outcome === "achieved" && confirmed?.closedByAgent) {
    return stall(
      "LedgerRegressed",
      "The record was marked achieved during a run, and not by the gate",
    );
  }
  if (status.outcome !== "open") return { do: "stop" };
  if (status.execution !== "active") {
    return {
      do: run?.phase === "Stalled" && run.stalledGeneration === status.lifecycleGeneration
        ? "resume"
        : "stop",
    };
  }
  // Someone else made the goal active again after a stall.
  if (run?.phase === "Stalled") return { do: "resume" };

  if (!spec.ledger || workItems(record).length === 0 || replan) return { do: "plan" };
  if (planOnly) return { do: "stop" };
  const approved = new Set(confirmed?.approved);
  const unapproved = spec.ledger.filter((item) => !approved.has(item.id));
  if (unapproved.length > 0) return { do: "approve", items: unapproved };

  if (run?.job?.kind === "build") return { do: run.job.done ? "check" : "build" };
  if (!checked || ledger.some((entry) => !entry.latest)) return { do: "check" };

  if (ledger.every((entry) => entry.proven)) {
    if (provesNothing(record, rounds, ledger[0].latest!.tree)) {
      return stall(
        "NothingToProve",
        "Every check passed before any work was done, so passing proves nothing",
      );
    }
    const prose = proseCriteria(record);
    if (prose.length === 0) return { do: "finish" };
    return stall("ReviewNeeded", `Every item is proven, but a person must judge ${listSome(prose)}`);
  }
  if ((run?.idleSteps ?? 0) >= MOST_IDLE_STEPS) {
    return stall("NoProgress", `${MOST_IDLE_STEPS} steps in a row changed no file and proved nothing new`);
  }
  const steps = stepsTaken(run, confirmed);
  if (steps >= maxSteps) {
    return stall("BudgetExhausted", `The budget of ${plural(maxSteps, "step")} is spent`);
  }
  return { do: "build" };
}

const LONGEST_DELAY_SECONDS = 300;

export function retryDelaySeconds(first: number, failedTries: number): number {
  return Math.min(first * 2 ** (failedTries - 1), LONGEST_DELAY_SECONDS);
}
