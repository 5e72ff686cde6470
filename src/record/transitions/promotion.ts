import { framedDigest } from "../../system/digest.ts";
import { GoalError, THE_GOAL } from "../../system/errors.ts";
import {
  criteriaDigest,
  currentCriteria,
  goalID,
  type GoalRecord,
  goalStateDigest,
  OWNER_ROOT_KEY,
  withSpec,
  withStatus,
} from "../format/record.ts";
import { seal } from "./guards.ts";

export function requirePromotable(record: GoalRecord): void {
  const refuse = (cause: string, hint: string) =>
    new GoalError("invalid-transition", `Cannot promote "${goalID(record)}": ${cause}`, hint);
  if (record.goal.spec.scope !== "workspace") {
    throw refuse("it is already a project goal", "Commit its folder");
  }
  if (record.goal.status.execution !== "paused") {
    throw refuse(
      `it is ${record.goal.status.execution}, not paused`,
      `Run \`goal pause ${THE_GOAL} --reason TEXT\``,
    );
  }
}

/** The project copy of a workspace goal. `files` holds the source's canonical files. */
export function promote(
  source: GoalRecord,
  files: ReadonlyMap<string, string>,
  ownerRoot: string,
  now: string,
): GoalRecord {
  const { metadata, status } = source.goal;
  const annotations = { ...metadata.annotations, [OWNER_ROOT_KEY]: ownerRoot };
  const owned = { ...source, goal: { ...source.goal, metadata: { ...metadata, annotations } } };
  const copy = withStatus(withSpec(owned, { scope: "project", retention: { policy: "durable" } }), {
    promotion: {
      sourceScope: "workspace",
      sourceGeneration: metadata.generation,
      sourceLifecycleGeneration: status.lifecycleGeneration,
      sourceCriteriaRevision: status.criteriaRevision,
      sourceCriteriaDigest: criteriaDigest(currentCriteria(source)),
      sourceStateDigest: goalStateDigest(source.goal),
      sourceDigest: framedDigest("goal-promoted-record-v1", files),
      promotedAt: now,
    },
  });
  return seal(source, copy, now);
}

/** Whether `existing` came from the same promotion that would make `copy`. */
export function isSamePromotion(existing: GoalRecord, copy: GoalRecord): boolean {
  const origin = ({ goal }: GoalRecord) =>
    JSON.stringify([goal.metadata.annotations![OWNER_ROOT_KEY], {
      ...goal.status.promotion,
      promotedAt: "",
    }]);
  return origin(existing) === origin(copy);
}
