// The rules between a record's files, which no schema can state. Each problem starts with its file.
import type { Caveat, Goal, GoalAttempt, GoalCriteria, ItemStatus, Round } from "../../../gen/types.ts";
import { LIMITS } from "../../system/limits.ts";
import { isAscending, repeated } from "../../system/text.ts";
import { ownEvidence } from "./evidence.ts";
import { attemptPath, ATTEMPTS, GOAL_FILE, snapshotPath, WITNESS_FILE } from "./layout.ts";
import { criteriaDigest, criteriaItems, findAttempt, goalID, type GoalRecord } from "./record.ts";
import { roundHeader } from "./round.ts";
import { itemID, nameItem, storedRegressions } from "./terms.ts";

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

// What a ledger goal must satisfy at every load.

export function acceptingRoundPath(record: GoalRecord): string | undefined {
  const { acceptedAttemptID } = record.goal.status;
  if (!acceptedAttemptID) return undefined;
  return ownEvidence(record, "round").findLast(({ path }) =>
    path.startsWith(`${ATTEMPTS}/${acceptedAttemptID}/`)
  )?.path;
}

/** The rounds that the status cites, which a loaded record must hold in `texts`. */
export function citedRoundPaths(record: GoalRecord): string[] {
  const { ledger = [] } = record.goal.status;
  if (!record.goal.spec.ledger) return [];
  const cited = new Set([
    acceptingRoundPath(record),
    ...ledger.flatMap((it) => [it.latest?.evidence, it.failedIn]),
  ]);
  return ownEvidence(record, "round").map(({ path }) => path).filter((path) => cited.has(path));
}

function readRound(record: GoalRecord, path: string | undefined): Round | undefined {
  const header = roundHeader(record.texts.get(path ?? ""));
  return header?.goalID === goalID(record) ? header : undefined;
}

/** The round with which `finish` achieved the goal. */
export function acceptingRound(record: GoalRecord): Round | undefined {
  const round = readRound(record, acceptingRoundPath(record));
  return round?.accepted ? round : undefined;
}

/** Where an item's stored status disagrees with the round that it cites. */
function* proofProblems(record: GoalRecord, statuses: readonly ItemStatus[]): Generator<string> {
  const rounds = new Map(
    citedRoundPaths(record).map((path) => {
      const round = readRound(record, path);
      return [
        path,
        round && { ...round, results: new Map(round.checks.map(({ id, result }) => [id, result])) },
      ];
    }),
  );
  const items = new Map(record.goal.spec.ledger!.map((item) => [item.id, item]));
  for (const { id, proven, latest, failedIn } of statuses) {
    const name = nameItem(items.get(id) ?? { id, item: "" });
    if (!items.has(id)) yield `status.ledger names ${id}, which is not an item`;
    const round = rounds.get(latest?.evidence ?? "");
    const recorded = !latest
      || (round?.results.get(id) === latest.result && round.tree === latest.tree
        && round.startedAt === latest.startedAt);
    if (!recorded) yield `the result of the item ${name} is not the one in its evidence`;
    else if (proven !== (latest?.result === "pass" && !round?.unstable)) {
      yield `the item ${name} is marked ${proven ? "proven" : "unproven"}, which no recorded check bears out`;
    }
    if (failedIn && rounds.get(failedIn)?.results.get(id) !== "fail") {
      yield `the item ${name} is marked as seen failing, which no recorded check bears out`;
    }
  }
  if (record.goal.status.outcome !== "achieved") return;
  const passed = new Set(
    acceptingRound(record)?.checks.filter((it) => it.result === "pass").map((it) => it.id),
  );
  // A merge of two branches that both finished the goal keeps the caveats of both.
  const stated = record.goal.status.caveats ?? [];
  const isStated = (it: Caveat) =>
    stated.some(({ kind, detail }) => kind === it.kind && detail === it.detail);
  if (!(acceptingRound(record)?.caveats ?? []).every(isStated)) {
    yield "status.caveats is not what the proof says";
  }
  if (![...items.keys()].every((id) => passed.has(id))) {
    yield "the outcome is achieved, but `goal finish` did not prove every item";
  }
}

function* problems(record: GoalRecord): Generator<string> {
  const { ledger: items = [], type } = record.goal.spec;
  const { ledger: statuses = [], baselineTree } = record.goal.status;
  if (record.witness) yield* storedRegressions(record.witness.terms, record);
  if (items.length === 0) {
    const traces = statuses.length > 0 || baselineTree || ownEvidence(record, "round").length > 0;
    if (traces && !record.witness?.terms.items.length) yield "spec.ledger was removed";
    if (type && !record.witness) yield `spec.type has no witness: ${WITNESS_FILE} is missing`;
    return;
  }
  if (!record.witness) yield `spec.ledger has no witness: ${WITNESS_FILE} is missing`;
  if (!baselineTree) yield "status.baselineTree is missing";
  const seen = new Set<string>();
  for (const item of items) {
    if (item.id !== itemID(item)) {
      yield `the item ${nameItem(item)} was reworded: its ID does not match its content`;
    }
    if (seen.has(item.id)) yield `the item ${nameItem(item)} is listed twice`;
    seen.add(item.id);
  }
  yield* proofProblems(record, statuses);
}

export function ledgerProblems(record: GoalRecord): string[] {
  return [...problems(record)].map((problem) => `${GOAL_FILE}: ${problem}`);
}
