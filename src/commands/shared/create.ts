import { goalID, type GoalRecord } from "../../domain/record/record.ts";
import { Workspace } from "../../store/workspace.ts";
import { creationOf, publishNew, withNewGoalLocks } from "../../store/write/create.ts";

/** Stores a new goal in `root`. */
export function createGoal(ws: Workspace, root: string, record: GoalRecord): Promise<void> {
  const creation = creationOf(record);
  return withNewGoalLocks(ws, `${root}/${goalID(record)}`, undefined, () => publishNew(ws, root, creation));
}
