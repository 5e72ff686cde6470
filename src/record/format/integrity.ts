// The rules between a record's files, which no schema can state. Each problem starts with its file.
import type { Goal, GoalAttempt, GoalCriteria } from "../../../gen/types.ts";
import { LIMITS } from "../../system/limits.ts";
import { isAscending, repeated } from "../../system/text.ts";
import { criteriaDigest } from "./digests.ts";
import { attemptPath, GOAL_FILE, snapshotPath } from "./layout.ts";
import { criteriaItems, findAttempt, goalID, type GoalRecord } from "./record.ts";

function* snapshotProblems(
  { metadata, spec }: GoalCriteria,
  revision: number,
  goal: string,
): Generator<string> {
  const at = `${snapshotPath(revision)}:`;
  if (metadata.name !== goal) yield `${at} metadata.name must be "${goal}"`;
  if (spec.goalRef.name !== goal) yield `${at} spec.goalRef.name must be "${goal}"`;
  if (spec.revision !== revision) yield `${at} spec.revision must be ${revision}`;
  for (const id of repeated((spec.items ?? []).map((item) => item.criterionID))) {
    yield `${at} spec.items repeats the criterionID "${id}"`;
  }
}

/** What is wrong with an attempt, given its goal and the criteria that it was made against. */
export function attemptProblems(
  { metadata, spec, status }: GoalAttempt,
  { goal, snapshots }: GoalRecord,
): string[] {
  const problems: string[] = [];
  const { lifecycleGeneration, activeAttemptID, execution, plans } = goal.status;
  if (spec.goalRef.name !== goal.metadata.name) {
    problems.push(`spec.goalRef.name must be "${goal.metadata.name}"`);
  }
  if (spec.goalGeneration > goal.metadata.generation) {
    problems.push("spec.goalGeneration is ahead of the goal's");
  }
  if (spec.lifecycleGeneration > lifecycleGeneration) {
    problems.push("spec.lifecycleGeneration is ahead of the goal's");
  }
  if (spec.planID && !plans?.some((plan) => plan.planID === spec.planID)) {
    problems.push(`spec.planID "${spec.planID}" is not one of the goal's plans`);
  }
  if (status.state === "open") {
    if (activeAttemptID !== metadata.name) problems.push("is open, but is not the goal's activeAttemptID");
    if (execution !== "active") problems.push(`is open, but the goal's execution is ${execution}`);
    if (spec.lifecycleGeneration < lifecycleGeneration) {
      problems.push("is open, but from an earlier lifecycle");
    }
  }

  const evidence = status.artifacts.evidence.map((file) => file.path);
  const ascending = (field: string, values: readonly string[] = []) => {
    if (!isAscending(values)) problems.push(`${field} must be in ascending order, with no repeats`);
  };
  ascending("spec.affectedCriteria", spec.affectedCriteria);
  ascending("spec.regressionRefs", spec.regressionRefs);
  ascending("status.artifacts.evidence", evidence);
  ascending("status.review.criteria", status.review.criteria.map((entry) => entry.criterionID));

  const criteria = snapshots[spec.criteriaRevision - 1];
  if (!criteria) return [...problems, "spec.criteriaRevision is ahead of the goal's"];
  if (spec.criteriaDigest !== criteriaDigest(criteria)) {
    problems.push(`spec.criteriaDigest does not match ${snapshotPath(spec.criteriaRevision)}`);
  }
  for (const { criterionID, criterionRevision, evidenceRefs } of status.review.criteria) {
    const revision = criteria.spec.items?.find((item) => item.criterionID === criterionID)?.revision;
    if (!revision) problems.push(`the review names "${criterionID}", which is not a criterion`);
    else if (revision !== criterionRevision) {
      problems.push(
        `the review has criterionRevision ${criterionRevision} for "${criterionID}", not ${revision}`,
      );
    }
    ascending("evidenceRefs", evidenceRefs);
    for (const ref of evidenceRefs) {
      if (ref.startsWith("evidence/") && !evidence.includes(ref)) {
        problems.push(`the review of "${criterionID}" cites ${ref}, which this attempt does not hold`);
      }
    }
  }
  return problems;
}

/** Why `attempt` does not entitle the goal to be achieved. */
export function* acceptanceProblems(record: GoalRecord, { spec, status }: GoalAttempt): Generator<string> {
  if (status.review.decision !== "accept") yield "the attempt is not closed with the decision accept";
  if (spec.criteriaRevision !== record.goal.status.criteriaRevision) {
    yield "the attempt judged older criteria";
  }
  const required = criteriaItems(record).filter((item) => item.required);
  if (required.length === 0) yield "the goal has no required criterion";
  for (const { criterionID } of required) {
    if (
      !status.review.criteria.some((entry) => entry.criterionID === criterionID && entry.verdict === "pass")
    ) {
      yield `the required criterion "${criterionID}" has no pass`;
    }
  }
}

export function* recordProblems(record: GoalRecord): Generator<string> {
  for (const [index, snapshot] of record.snapshots.entries()) {
    yield* snapshotProblems(snapshot, index + 1, goalID(record));
  }
  for (const attempt of record.attempts) {
    for (const problem of attemptProblems(attempt, record)) {
      yield `${attemptPath(attempt, "attempt.yaml")}: ${problem}`;
    }
  }

  const { outcome, activeAttemptID, acceptedAttemptID, acceptedResultDigest } = record.goal.status;
  if (activeAttemptID && findAttempt(record, activeAttemptID)?.status.state !== "open") {
    yield `${GOAL_FILE}: status.activeAttemptID "${activeAttemptID}" is not an open attempt`;
  }
  if (outcome !== "achieved") return;
  const accepted = findAttempt(record, acceptedAttemptID);
  if (!accepted) {
    return yield `${GOAL_FILE}: status.acceptedAttemptID "${acceptedAttemptID}" is not an attempt`;
  }
  if (accepted.status.artifacts.resultDigest !== acceptedResultDigest) {
    yield `${GOAL_FILE}: status.acceptedResultDigest is not the digest of the accepted attempt's result`;
  }
  for (const problem of acceptanceProblems(record, accepted)) {
    yield `${GOAL_FILE}: the outcome is achieved, but ${problem}`;
  }
}

/** The rules within `goal.yaml` that no schema can state. */
export function* goalProblems({ metadata, spec, status }: Goal, folder: string): Generator<string> {
  const at = `${GOAL_FILE}:`;
  if (metadata.name !== folder) {
    yield `${at} metadata.name is "${metadata.name}", but its folder is "${folder}"`;
  }

  const { parentGoalRef, dependsOnGoalRefs, supersedesGoalRefs } = spec.relationships;
  let links = 0;
  for (
    const [key, refs] of [
      ["parentGoalRef", parentGoalRef && [parentGoalRef]],
      ["dependsOnGoalRefs", dependsOnGoalRefs],
      ["supersedesGoalRefs", supersedesGoalRefs],
    ] as const
  ) {
    if (!refs?.length) continue;
    const names = refs.map((ref) => ref.name);
    links += names.length;
    if (names.includes(metadata.name)) yield `${at} spec.relationships.${key} names the goal itself`;
    for (const name of repeated(names)) yield `${at} spec.relationships.${key} repeats "${name}"`;
  }
  if (links > LIMITS.relationships) {
    yield `${at} spec.relationships has ${links} references, past the limit of ${LIMITS.relationships}`;
  }

  if (!status.plans?.length) return;
  for (const id of repeated(status.plans.map((plan) => plan.planID))) {
    yield `${at} status.plans repeats "${id}"`;
  }
  if (status.plans.slice(0, -1).some((plan) => plan.state === "active")) {
    yield `${at} status.plans has an active plan that is not the last`;
  }
}
