// How a run's state moves. It lives in the home, so only a plan, a stall and the finish change the record.
import type { ItemStatus, Job, RunStatus } from "../../../gen/types.ts";
import { digest } from "../base/digest.ts";
import { headBytes, trim } from "../base/text.ts";
import type { RoundResult } from "../ledger/round-file.ts";
import type { GoalRecord, Moment } from "../record/record.ts";
import { suspend, wake } from "../transitions/lifecycle.ts";
import type { Stall } from "./next-step.ts";

export const NEW_RUN: RunStatus = { phase: "Planning", steps: 0 };

const provenCount = (statuses: readonly ItemStatus[]): number =>
  statuses.filter((entry) => entry.proven).length;

/** Records an agent call before it is made. Only a new build step spends budget; trying it again does not. */
export function startJob(
  run: RunStatus,
  call: Pick<Job, "kind" | "tries">,
  stepsSoFar: number,
  statuses: readonly ItemStatus[],
): RunStatus {
  if (call.kind === "plan") return { ...run, phase: "Planning", job: call };
  const unfinished = run.job?.kind === "build" ? run.job : undefined;
  const job = { tree: statuses[0].latest?.tree, proven: provenCount(statuses), ...unfinished, ...call };
  return { ...run, phase: "Building", steps: stepsSoFar + (unfinished ? 0 : 1), job };
}

/** If a round ends a build step, this judges the step's progress. */
export function completeChecks(
  run: RunStatus,
  round: RoundResult,
  statuses: readonly ItemStatus[],
): RunStatus {
  const { job, idleSteps = 0, repeats = 0 } = run;
  if (job?.kind !== "build") return { ...run, phase: "Building", job: undefined };
  // Digits are left out, as timings and line numbers differ between two runs of the same failure.
  const failure = digest(JSON.stringify(
    round.checks.filter((check) => check.result !== "pass")
      .map(({ id, result, output }) => [id, result, output.replace(/\d+/g, "")]),
  ));
  const idle = round.firstTree === job.tree && provenCount(statuses) <= (job.proven ?? 0);
  return {
    ...run,
    job: undefined,
    idleSteps: idle ? idleSteps + 1 : 0,
    failure,
    repeats: failure === run.failure ? repeats + 1 : 1,
  };
}

const AWAITS_A_PERSON: readonly Stall["reason"][] = ["ApprovalNeeded", "ReviewNeeded"];

/** Stops the goal, unless someone else already has. The result is the run's state afterwards. */
export function stall(
  record: GoalRecord,
  run: RunStatus,
  { reason, message }: Stall,
  moment: Moment,
): { record: GoalRecord; result: RunStatus } {
  if (record.goal.status.execution !== "active") return { record, result: run };
  const text = trim(headBytes(message, 2048));
  const as = AWAITS_A_PERSON.includes(reason) ? "waiting" : "blocked";
  const stopped = suspend(record, { as, reason: `${reason}: ${text}` }, moment);
  const result: RunStatus = {
    ...run,
    phase: "Stalled",
    // A step that could not be done is taken up again, with a fresh ladder, and is not counted again.
    job: run.job?.kind === "build" ? { ...run.job, tries: 1 } : undefined,
    reason,
    message: text,
    stalledGeneration: stopped.goal.status.lifecycleGeneration,
  };
  return { record: stopped, result };
}

export function resume(record: GoalRecord, run: RunStatus): { record: GoalRecord; result: RunStatus } {
  const { execution, lifecycleGeneration } = record.goal.status;
  if (execution !== "active" && run.stalledGeneration !== lifecycleGeneration) return { record, result: run };
  const { reason: _reason, message: _message, stalledGeneration: _generation, ...rest } = run;
  return {
    record: wake(record),
    result: { ...rest, phase: record.goal.spec.ledger ? "Building" : "Planning", idleSteps: 0 },
  };
}
