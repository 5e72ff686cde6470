import type { Job, RunStatus } from "../../../gen/types.ts";
import { digest } from "../base/digest.ts";
import { headBytes, trim } from "../base/text.ts";
import { type Additions, appendItems } from "../gate/items.ts";
import { recordRound } from "../gate/rounds.ts";
import type { RoundResult } from "../ledger/round-file.ts";
import { type GoalRecord, type Moment, withStatus } from "../record/record.ts";
import { attemptWithRoom, closeAttempt } from "../transitions/attempts.ts";
import { suspend, wake } from "../transitions/lifecycle.ts";
import type { Stall } from "./next-step.ts";

function withRun(record: GoalRecord, change: Partial<RunStatus>): GoalRecord {
  return withStatus(record, { run: { phase: "Planning", steps: 0, ...record.goal.status.run, ...change } });
}

function provenCount(record: GoalRecord): number {
  return record.goal.status.ledger?.filter((entry) => entry.proven).length ?? 0;
}

/** Records an agent call before it is made. Only a new build step spends budget; trying it again does not. */
export function startJob(
  record: GoalRecord,
  call: Pick<Job, "kind" | "tries">,
  stepsSoFar: number,
  moment: Moment,
): GoalRecord {
  const { run, ledger } = record.goal.status;
  const unfinished = run?.job?.kind === "build" ? run.job : undefined;
  if (call.kind === "plan") return withRun(record, { phase: "Planning", job: call });
  const steps = stepsSoFar + (unfinished ? 0 : 1);
  const job = { tree: ledger![0].latest?.tree, proven: provenCount(record), ...unfinished, ...call };
  const plan = `# Plan\n\nStep ${steps} of \`goal run\`: make the failing checks pass.\n`;
  const ready = unfinished ? record : closeAttempt(record, moment);
  return withRun(attemptWithRoom(ready, 1, moment, { plan }), { phase: "Building", steps, job });
}

export function completePlan(record: GoalRecord, additions: Additions, moment: Moment): GoalRecord {
  return withRun(appendItems(record, additions, moment), { job: undefined });
}

export function completeBuild(record: GoalRecord): GoalRecord {
  const { job } = record.goal.status.run ?? {};
  return job ? withRun(record, { job: { ...job, done: true } }) : record;
}

/** Records a round. If it ends a build step, it also closes the step's attempt and judges its progress. */
export function completeChecks(
  record: GoalRecord,
  began: GoalRecord,
  round: RoundResult,
  moment: Moment,
): GoalRecord {
  const recorded = recordRound(record, began, round, moment);
  const { job, idleSteps = 0, failure: lastFailure, repeats = 0 } = record.goal.status.run ?? {};
  if (job?.kind !== "build") return withRun(recorded, { phase: "Building", job: undefined });
  // Digits are left out, as timings and line numbers differ between two runs of the same failure.
  const failure = digest(JSON.stringify(
    round.checks.filter((check) => check.result !== "pass")
      .map(({ id, result, output }) => [id, result, output.replace(/\d+/g, "")]),
  ));
  const idle = round.firstTree === job.tree && provenCount(recorded) <= (job.proven ?? 0);
  return withRun(closeAttempt(recorded, moment), {
    job: undefined,
    idleSteps: idle ? idleSteps + 1 : 0,
    failure,
    repeats: failure === lastFailure ? repeats + 1 : 1,
  });
}

export function converge(record: GoalRecord): GoalRecord {
  const { outcome, run } = record.goal.status;
  return outcome === "achieved"
    ? withStatus(record, { run: { phase: "Converged", steps: run?.steps ?? 0 } })
    : record;
}

const AWAITS_A_PERSON: readonly Stall["reason"][] = ["ApprovalNeeded", "ReviewNeeded"];

/** Stops the goal, unless someone else already has. */
export function stall(record: GoalRecord, { reason, message }: Stall, moment: Moment): GoalRecord {
  if (record.goal.status.execution !== "active") return record;
  const text = trim(headBytes(message, 2048));
  const as = AWAITS_A_PERSON.includes(reason) ? "waiting" : "blocked";
  const stopped = suspend(record, { as, reason: `${reason}: ${text}` }, moment);
  const { job } = record.goal.status.run ?? {};
  return withRun(stopped, {
    phase: "Stalled",
    // A step that could not be done is taken up again, with a fresh ladder, and is not counted again.
    job: job?.kind === "build" ? { ...job, tries: 1 } : undefined,
    reason,
    message: text,
    stalledGeneration: stopped.goal.status.lifecycleGeneration,
  });
}

export function resume(record: GoalRecord): GoalRecord {
  const { run, execution, lifecycleGeneration } = record.goal.status;
  if (execution !== "active" && run?.stalledGeneration !== lifecycleGeneration) return record;
  return withRun(wake(record), {
    phase: record.goal.spec.ledger ? "Building" : "Planning",
    idleSteps: 0,
    reason: undefined,
    message: undefined,
    stalledGeneration: undefined,
  });
}
