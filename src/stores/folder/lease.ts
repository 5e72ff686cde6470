import { GoalError, THE_GOAL } from "../../model/base/errors.ts";
import { SNAPSHOTS } from "../../model/record/layout.ts";
import { flock, type Lock, lockFolder, requireFolder } from "../../system/locks.ts";
import type { Workspace } from "../../system/workspace.ts";

const PATIENCE_MS = 200;

/**
 * A runner holds a goal's lease alone; `finish` shares it, to keep runners out. It is a lock on the goal's
 * criteria history, a folder that always exists and that no other lock uses, so the agent can still write notes.
 */
export async function takeLease(ws: Workspace, dir: string, exclusive: boolean): Promise<Lock> {
  requireFolder(ws, dir);
  return await lockFolder(ws, `${dir}/${SNAPSHOTS}`, exclusive, async (file) => {
    if (await flock(file, exclusive, PATIENCE_MS)) return;
    throw new GoalError(
      "run-in-progress",
      exclusive
        ? `Another \`goal run\` or \`goal finish\` is working on ${ws.relative(dir)}`
        : `\`goal run\` is working on ${ws.relative(dir)}, and only it may finish the goal`,
      `Let it end, or stop it with \`goal pause ${THE_GOAL} --reason TEXT\``,
    );
  });
}
