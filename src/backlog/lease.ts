// A run holds its goal's lease alone; `finish` shares it, to keep runs out. It is a lock on a folder in the home, so
// every worktree sees it, it dies with its holder, and the agent can still write notes.
import { Home } from "../record/home/home.ts";
import { makeFolders } from "../system/durable.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { type Lock, tryFlock } from "../system/locks.ts";

const PATIENCE_MS = 200;

/** Locks the lease in the home and in `.goal/`, where a sandbox makes it. Gives nothing if it is held. */
async function lockLease(
  home: Home,
  key: string,
  exclusive: boolean,
  patienceMs: number,
): Promise<Lock | undefined> {
  const files: Deno.FsFile[] = [];
  const release = () => files.forEach((file) => file.close());
  try {
    for (const folder of home.find(`leases/${key}`)) {
      const file = home.ws.disk.open(folder);
      if (!await tryFlock(file, exclusive, patienceMs)) return void release();
      files.push(file);
    }
    return { release };
  } catch (error) {
    release();
    throw error;
  }
}

export async function takeLease(home: Home, key: string, exclusive: boolean): Promise<Lock> {
  makeFolders(home.ws, home.path(`leases/${key}`));
  const lock = await lockLease(home, key, exclusive, PATIENCE_MS);
  if (lock) return lock;
  const id = key.split("@")[0];
  throw new GoalError(
    "run-in-progress",
    exclusive
      ? `Another \`goal run\` or \`goal finish\` is working on "${id}"`
      : `\`goal run\` is working on "${id}", and only it may finish the goal`,
    `Let it end, or stop it with \`goal pause ${THE_GOAL} --reason TEXT\``,
  );
}

export async function isBeingRun(home: Home, key: string): Promise<boolean> {
  const lock = await lockLease(home, key, false, 0);
  lock?.release();
  return !lock;
}
