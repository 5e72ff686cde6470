import { goalID, type GoalRecord } from "../../model/record/record.ts";
import { creationOf, publishNew, withNewGoalLocks } from "../../stores/folder/create.ts";
import { Workspace } from "../../system/workspace.ts";

/** Stores a new goal in `root`. */
export function createGoal(ws: Workspace, root: string, record: GoalRecord): Promise<void> {
  const creation = creationOf(record);
  return withNewGoalLocks(ws, `${root}/${goalID(record)}`, undefined, () => publishNew(ws, root, creation));
}
