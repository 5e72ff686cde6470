import type { GoalSessionBinding } from "../../../gen/types.ts";
import {
  API_VERSION,
  criteriaDigest,
  currentCriteria,
  goalID,
  type GoalRecord,
  goalStateDigest,
  newMetadata,
  nextVersion,
} from "./record.ts";

const GOAL_PATH_KEY = "goals.alwaldend.com/local-goal-ref";

function attachedState(record: GoalRecord): Omit<GoalSessionBinding["status"], "observedAt"> {
  const { metadata, status } = record.goal;
  return {
    goalID: metadata.name,
    attachedGeneration: metadata.generation,
    attachedLifecycleGeneration: status.lifecycleGeneration,
    attachedCriteriaRevision: status.criteriaRevision,
    attachedCriteriaDigest: criteriaDigest(currentCriteria(record)),
    attachedGoalStateDigest: goalStateDigest(record.goal),
  };
}

/** The goal's folder, relative to the workspace. */
export function boundPath(binding: GoalSessionBinding): string {
  return binding.metadata.annotations![GOAL_PATH_KEY];
}

/** Points a session at the goal in `goalPath`, replacing its previous binding if it has one. */
export function bindSession(
  session: { id: string; previous?: GoalSessionBinding },
  record: GoalRecord,
  goalPath: string,
  now: string,
): GoalSessionBinding {
  const { previous } = session;
  const moved = previous
    && (boundPath(previous) !== goalPath || previous.spec.goalRef.name !== goalID(record));
  return {
    apiVersion: API_VERSION,
    kind: "GoalSessionBinding",
    metadata: {
      ...newMetadata(session.id, previous?.metadata.creationTimestamp ?? now),
      ...previous && {
        resourceVersion: nextVersion(previous.metadata),
        generation: previous.metadata.generation + (moved ? 1 : 0),
      },
      annotations: { [GOAL_PATH_KEY]: goalPath },
    },
    spec: { goalRef: { name: goalID(record) } },
    status: { ...attachedState(record), observedAt: now },
  };
}

export function isStale(binding: GoalSessionBinding, record: GoalRecord): boolean {
  const then: Record<string, unknown> = binding.status;
  return Object.entries(attachedState(record)).some(([key, value]) => then[key] !== value);
}
