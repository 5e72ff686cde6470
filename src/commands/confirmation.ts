import type { GoalReference } from "../../gen/types.ts";

/** A text view that says what was done, such as "Paused". */
export function confirmation(verb: string): (reference: GoalReference) => string {
  return ({ goalID, resourceVersion }) => `${verb} ${goalID} (resource version ${resourceVersion})`;
}
