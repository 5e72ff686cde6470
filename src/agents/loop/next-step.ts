// What a run does next. It goes by the record and by checks that it has just run, so resuming is running again.
import type {
  ConfirmedLedger,
  GoalType,
  LedgerItem,
  RunResult,
  RunStatus,
  StallReason,
} from "../../../gen/types.ts";
import { isOwnStall, REPLIED } from "../../backlog/run-state.ts";
import { needsShowing } from "../../gate/verdict/findings.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import type { RoundResult } from "../../record/format/round.ts";
import { loosens, regressions, typeOf, workItems } from "../../record/format/terms.ts";
import { isProjectItem } from "../../record/settings.ts";
import { suspend, wake } from "../../record/transitions/lifecycle.ts";
import type { Moment } from "../../system/clock.ts";
import { digest } from "../../system/digest.ts";
import { headBytes, listSome, plural, trim } from "../../system/text.ts";

export type { Setback } from "../../../gen/types.ts";

/** Why a run ends short of its goal. */
export interface Stall {
  reason: RunResult["reason"];
  message: string;
  /** What to do, where the reason's usual advice does not fit. */
  hint?: string;
}

/** What a person has yet to confirm. */
export interface Unconfirmed {
  items: LedgerItem[];
  type?: GoalType;
}

export type Step =
  | { do: "stop" | "resume" | "plan" | "check" | "build" | "finish" }
  | ({ do: "approve" } & Unconfirmed)
  | ({ do: "stall" } & Stall);

export interface Situation {
  record: GoalRecord;
  run: RunStatus;
  confirmed?: ConfirmedLedger;
  /** How the whole ledger did, if this run has checked it since an agent last worked. */
  checks?: "pass" | "fail";
  progress?: Progress;
  /** The checks of the project and of the goal's achieved parts. */
  inherited: readonly LedgerItem[];
  hasParts?: boolean;
  /** A person has approved the work as it is. */
  isApproved?: boolean;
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

/**
 * Whether the builder has yet to complete a step, in a goal whose checks would pass without the work. Files that have
 * changed then prove nothing, as they may be half of the work, or somebody else's.
 */
function awaitsBuilder({ record, run, confirmed, hasParts, maxSteps }: Situation): boolean {
  const checksTell = hasParts || (needsShowing(typeOf(record)) && !workItems(record).every(isProjectItem));
  return !checksTell && maxSteps > 0 && (stepsTaken(run, confirmed) === 0 || isMidStep(run));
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
  const all = new Map([...spec.ledger ?? [], ...inherited].map((item) => [item.id, item]));
  const items = [...all.values()].filter(({ id }) => !approved.has(id));
  const type = spec.type && loosens(confirmed?.approvedType ?? "feature", spec.type) ? spec.type : undefined;
  if (items.length > 0 || type) return { do: "approve", items, type };

  if (!checks) return { do: "check" };
  const isComplete = situation.isApproved || (!run.setback && !awaitsBuilder(situation));
  if (checks === "pass" && isComplete) return { do: "finish" };
  // A person who replies wants one more step, whatever was spent before.
  if (maxSteps > 0 && (isMidStep(run) || run.setback?.message === REPLIED)) return { do: "build" };
  const cause = run.setback ? `. Last: ${run.setback.message}` : "";
  const stuck = progress && whyStuck(progress);
  if (stuck) return stall("NoProgress", stuck + cause);
  if (stepsTaken(run, confirmed) >= maxSteps) {
    return stall("BudgetExhausted", `The budget of ${plural(maxSteps, "step")} is spent${cause}`);
  }
  return { do: "build" };
}

// Whether a run's steps are getting anywhere.

/** Where the work stands after a step, or before the first. */
export interface StepOutcome {
  /** A signature of the present failure, for recognising it when it recurs. */
  failure: string;
  proven: number;
  changedFiles?: boolean;
}

export interface Progress {
  /** A digest of each failure that the run has met. */
  failures: readonly string[];
  mostProven: number;
  /** Steps in a row that ended in a failure met before. Going back and forth between two counts too. */
  repeats: number;
  /** Steps in a row that changed no file and proved nothing new. */
  idle: number;
}

const MOST_IDLE_STEPS = 3;
/** Higher than MOST_IDLE_STEPS, since a terse check fails in the same way until the work is complete. */
const MOST_REPEATS = 5;

/** Timings, line numbers, IDs and temporary names differ between two runs of the same failure. */
export function withoutNoise(text: string): string {
  return text.replace(/\/(tmp|var\/folders)\/\S+/g, "").replace(/\w+/g, (word) => /\d/.test(word) ? "" : word)
    .replace(/\W+/g, " ");
}

export function failureOf({ checks }: RoundResult): string {
  return JSON.stringify(
    checks.filter(({ result }) => result !== "pass")
      .map(({ id, result, tests, output }) => [id, result, tests, withoutNoise(output)]),
  );
}

export function advance(
  progress: Progress | undefined,
  { failure, proven, changedFiles }: StepOutcome,
): Progress {
  const met = digest(failure);
  if (!progress) return { failures: [met], mostProven: proven, repeats: 0, idle: 0 };
  const { failures, mostProven, repeats, idle } = progress;
  return {
    failures: [...failures, met],
    mostProven: Math.max(proven, mostProven),
    repeats: failures.includes(met) ? repeats + 1 : 0,
    idle: changedFiles || proven > mostProven ? 0 : idle + 1,
  };
}

/** Why more steps are not worth their cost, if they are not. */
export function whyStuck({ idle, repeats }: Progress): string | undefined {
  if (idle >= MOST_IDLE_STEPS) return `${idle} steps in a row changed no file and proved nothing new`;
  return repeats >= MOST_REPEATS ? `${repeats} steps in a row only repeated an earlier failure` : undefined;
}

// What a stall does to the record and to the run's state, and what resuming undoes.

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

// How long a run waits before it calls an agent again. Each wait is twice the last, up to a bound.

export function retryDelaySeconds(first: number, failedTries: number): number {
  return Math.min(first * 2 ** (failedTries - 1), 5 * 60);
}

/** For a usage limit whose end is not known. By default it starts at a minute. */
export function limitDelaySeconds(firstRetry: number, limitsMet: number): number {
  return Math.min(Math.max(1, 30 * firstRetry) * 2 ** (limitsMet - 1), 30 * 60);
}
