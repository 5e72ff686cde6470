import type { GoalAttempt } from "../../../gen/types.ts";
import { GoalError, refuseAll, THE_GOAL } from "../../system/errors.ts";
import { goalID, type GoalRecord, newestFirst, nextVersion, sortedRefs } from "../format/record.ts";
import { tagsOf } from "../format/tags.ts";
import { storedRegressions, withWitness } from "../format/terms.ts";

export function requireVersion(record: GoalRecord, expected: string | undefined): void {
  const current = record.goal.metadata.resourceVersion;
  if (expected === undefined || expected === current) return;
  throw new GoalError(
    "stale-resource-version",
    `stale resourceVersion: expected ${expected}, current is ${current}`,
    `See what changed with \`goal show ${THE_GOAL}\`, then repeat with \`--expected-resource-version ${current}\``,
  );
}

export function requireOpen(record: GoalRecord): void {
  const { outcome } = record.goal.status;
  if (outcome === "open") return;
  const { successor } = tagsOf(record.goal);
  throw new GoalError(
    "goal-closed",
    `Cannot change "${goalID(record)}": it is ${outcome}, and a closed goal stays closed`,
    successor
      ? `Go on with its successor, ${successor}`
      : `Take it up again with \`goal reopen ${THE_GOAL} --reason TEXT\``,
  );
}

function notActive(record: GoalRecord): GoalError {
  return new GoalError(
    "goal-not-active",
    `Cannot work on "${goalID(record)}": it is ${record.goal.status.execution}`,
    `Run \`goal unpause ${THE_GOAL}\``,
  );
}

export function requireActive(record: GoalRecord): void {
  requireOpen(record);
  if (record.goal.status.execution !== "active") throw notActive(record);
}

/** Refuses a closed or paused goal. A waiting or blocked one is allowed. */
export function requireUnpaused(record: GoalRecord): void {
  requireOpen(record);
  if (record.goal.status.execution === "paused") throw notActive(record);
}

export function requireNoOpenAttempt(record: GoalRecord, action: string): void {
  const { activeAttemptID } = record.goal.status;
  if (!activeAttemptID) return;
  throw new GoalError(
    "attempt-open",
    `Cannot ${action}: the attempt "${activeAttemptID}" is open`,
    `Close it with \`goal pause ${THE_GOAL} --reason TEXT\`, or with checkpoint's --close-attempt and --review-file`,
  );
}

function sealAttempt(before: GoalAttempt | undefined, after: GoalAttempt, now: string): GoalAttempt {
  if (!before || before === after) return after;
  const { metadata } = before;
  const respecified = JSON.stringify(before.spec) !== JSON.stringify(after.spec);
  return {
    ...after,
    metadata: {
      ...metadata,
      resourceVersion: nextVersion(metadata),
      generation: metadata.generation + (respecified ? 1 : 0),
    },
    status: { ...after.status, observedAt: now },
  };
}

/** Turns any number of transitions into one commit: versions advance once, and the ledger may only grow. */
export function seal(before: GoalRecord, after: GoalRecord, now: string): GoalRecord {
  const { metadata, spec, status } = after.goal;
  const earlier = new Map(before.attempts.map((attempt) => [attempt.metadata.name, attempt]));
  const onlySpecChanged = status === before.goal.status && spec !== before.goal.spec;
  const sealed = withWitness({
    ...after,
    goal: {
      ...after.goal,
      metadata: { ...metadata, resourceVersion: nextVersion(metadata) },
      spec: {
        ...spec,
        relationships: {
          ...spec.relationships,
          dependsOnGoalRefs: sortedRefs(spec.relationships.dependsOnGoalRefs),
          supersedesGoalRefs: sortedRefs(spec.relationships.supersedesGoalRefs),
        },
      },
      status: { ...status, plans: status.plans ?? [], observedAt: onlySpecChanged ? status.observedAt : now },
    },
    attempts: newestFirst(after.attempts.map((it) => sealAttempt(earlier.get(it.metadata.name), it, now))),
  });
  refuseAll(
    "ledger-regressed",
    before.witness ? storedRegressions(before.witness.terms, sealed) : [],
    `A ledger goal's promises only grow. To drop an item, run \`goal supersede ${THE_GOAL} --reason TEXT --drop ID\``,
  );
  return sealed;
}
