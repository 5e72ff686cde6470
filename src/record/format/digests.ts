import type { Goal, GoalCriteria, GoalRef } from "../../../gen/types.ts";
import { digest, goJson } from "../../system/digest.ts";
import { sortedBy } from "../../system/text.ts";
import { API_VERSION } from "./record.ts";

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
