import type { GoalReference } from "../../../gen/types.ts";
import { goalID, type GoalRecord } from "../../model/record/record.ts";

export function referenceTo(record: GoalRecord, goalRef = goalID(record)): GoalReference {
  return { goalID: goalID(record), goalRef, resourceVersion: record.goal.metadata.resourceVersion };
}

/** A text view that says what was done, such as "Paused". */
export function confirmation(verb: string): (reference: GoalReference) => string {
  return ({ goalID, resourceVersion }) => `${verb} ${goalID} (resource version ${resourceVersion})`;
}
