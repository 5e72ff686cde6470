// A whole record as a value, and the digests that the format defines on it.
import type {
  Criterion,
  Goal,
  GoalAttempt,
  GoalCriteria,
  GoalLedgerWitness,
  GoalRef,
  GoalReference,
  Metadata,
} from "../../../gen/types.ts";
import { instantKey } from "../../system/clock.ts";
import { digest, goJson } from "../../system/digest.ts";
import { compare, sortedBy } from "../../system/text.ts";

export const API_VERSION = "goals.alwaldend.com/v1alpha1";
export const OWNER_ROOT_KEY = "goals.alwaldend.com/local-owner-root";

/** One goal's folder, in memory. Transitions return a new record and share what they leave alone. */
export interface GoalRecord {
  readonly goal: Goal;
  /** Every revision of the criteria, oldest first. */
  readonly snapshots: readonly GoalCriteria[];
  /** Newest first. */
  readonly attempts: readonly GoalAttempt[];
  readonly witness?: GoalLedgerWitness;
  /** Artifacts by path: those that rules and views quote, and those that a transition has added. */
  readonly texts: ReadonlyMap<string, string>;
}

export function newMetadata(name: string, now: string): Metadata {
  return { name, resourceVersion: "1", generation: 1, creationTimestamp: now };
}

export function nextVersion({ resourceVersion }: Metadata): string {
  return String(BigInt(resourceVersion) + 1n);
}

export function goalID(record: GoalRecord): string {
  return record.goal.metadata.name;
}

export function referenceTo(record: GoalRecord, goalRef = goalID(record)): GoalReference {
  return { goalID: goalID(record), goalRef, resourceVersion: record.goal.metadata.resourceVersion };
}

/** Whether two versions are of one goal, and not of two that had the same ID. */
export function isSameGoal(a: Goal, b: Goal): boolean {
  return a.metadata.creationTimestamp === b.metadata.creationTimestamp;
}

export function currentCriteria(record: Pick<GoalRecord, "snapshots">): GoalCriteria {
  return record.snapshots[record.snapshots.length - 1];
}

export function criteriaItems(record: Pick<GoalRecord, "snapshots">): Criterion[] {
  return currentCriteria(record).spec.items ?? [];
}

export function findAttempt(record: GoalRecord, name: string): GoalAttempt | undefined {
  return name ? record.attempts.find((attempt) => attempt.metadata.name === name) : undefined;
}

export function activeAttempt(record: GoalRecord): GoalAttempt | undefined {
  return findAttempt(record, record.goal.status.activeAttemptID);
}

export function newestFirst(attempts: readonly GoalAttempt[]): GoalAttempt[] {
  return attempts
    .map((attempt) => ({ attempt, key: `${instantKey(attempt.status.observedAt)} ${attempt.metadata.name}` }))
    .sort((a, b) => compare(b.key, a.key))
    .map(({ attempt }) => attempt);
}

/** A record that is put together before it is first stored is still at its first generation. */
export function asNew(record: GoalRecord): GoalRecord {
  return { ...record, goal: { ...record.goal, metadata: { ...record.goal.metadata, generation: 1 } } };
}

export function withStatus(record: GoalRecord, status: Partial<Goal["status"]>): GoalRecord {
  return { ...record, goal: { ...record.goal, status: { ...record.goal.status, ...status } } };
}

/** Changes the spec, and so advances the generation. */
export function withSpec(record: GoalRecord, spec: Partial<Goal["spec"]>): GoalRecord {
  const { metadata } = record.goal;
  return {
    ...record,
    goal: {
      ...record.goal,
      metadata: { ...metadata, generation: metadata.generation + 1 },
      spec: { ...record.goal.spec, ...spec },
    },
  };
}

const criteriaDigests = new WeakMap<GoalCriteria, string>();

export function criteriaDigest(criteria: GoalCriteria): string {
  const known = criteriaDigests.get(criteria);
  if (known) return known;
  const { goalRef, revision, items } = criteria.spec;
  const computed = digest(goJson({
    domain: "goals.alwaldend.com/portable-criteria/v1alpha1",
    apiVersion: API_VERSION,
    kind: "GoalCriteria",
    name: criteria.metadata.name,
    spec: {
      goalRef,
      revision,
      items: items && items.map(({ criterionID, revision, required, statement, evidenceMethod }) => (
        { criterionID, revision, required, statement, evidenceMethod }
      )),
    },
  }));
  criteriaDigests.set(criteria, computed);
  return computed;
}

export function sortedRefs(refs: readonly GoalRef[] | null): GoalRef[] {
  return sortedBy(refs ?? [], (ref) => ref.name);
}

export function goalStateDigest({ metadata, spec, status }: Goal): string {
  return digest(goJson({
    domain: "goals.alwaldend.com/portable-goal-state/v1alpha1",
    apiVersion: API_VERSION,
    kind: "Goal",
    name: metadata.name,
    generation: metadata.generation,
    title: spec.title,
    scope: spec.scope,
    retention: spec.retention,
    relationships: {
      parentGoalRef: spec.relationships.parentGoalRef,
      dependsOnGoalRefs: sortedRefs(spec.relationships.dependsOnGoalRefs),
      supersedesGoalRefs: sortedRefs(spec.relationships.supersedesGoalRefs),
    },
    lifecycleGeneration: status.lifecycleGeneration,
    outcome: status.outcome,
    execution: status.execution,
    activeAttemptID: status.activeAttemptID,
    acceptedAttemptID: status.acceptedAttemptID,
    acceptedResultDigest: status.acceptedResultDigest,
    criteriaRevision: status.criteriaRevision,
    plans: (status.plans ?? []).map(({ planID, state, strategy, rejectionReason }) => (
      { planID, state, strategy, rejectionReason }
    )),
    type: spec.type,
    objective: spec.objective,
    ledger: spec.ledger?.map((item) => item.id),
  }));
}

export interface Links {
  parent?: string;
  needs?: readonly string[];
  replaces?: readonly string[];
}

export function withLinks(record: GoalRecord, { parent, needs = [], replaces = [] }: Links): GoalRecord {
  const refs = (names: readonly string[]) => names.toSorted().map((name) => ({ name }));
  const relationships = {
    parentGoalRef: parent ? { name: parent } : undefined,
    dependsOnGoalRefs: refs(needs),
    supersedesGoalRefs: refs(replaces),
  };
  return withSpec(record, { relationships });
}
