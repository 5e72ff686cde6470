// Locks are `flock`s on folders: every process sees them alike, they need no write access, and they die with
// their holder. They are taken in one order: run lease, goals roots, shared lock files, goal folders.
import { GoalError } from "../../domain/base/errors.ts";
import type { Workspace } from "../workspace.ts";

export interface Lock {
  release(): void;
}

const REPORT_AFTER_MS = 1000;
const GIVE_UP_AFTER_MS = 30_000;

/** Locks `file` within `patienceMs`, or else closes it and gives false. */
export async function flock(file: Deno.FsFile, exclusive: boolean, patienceMs: number): Promise<boolean> {
  if (file.tryLockSync(exclusive)) return true;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const locking = file.lock(exclusive).then(() => true);
  const locked = await Promise.race([
    locking,
    new Promise<false>((done) => timer = setTimeout(done, patienceMs, false)),
  ]);
  clearTimeout(timer);
  // The wait cannot be cancelled, so a lock that comes too late is let go at once.
  if (!locked) locking.then(() => file.close(), () => {});
  return locked;
}

/** Locks `file`, reporting a wait and at last giving it up. */
export async function waitForLock(
  ws: Workspace,
  file: Deno.FsFile,
  exclusive: boolean,
  subject: string,
): Promise<void> {
  if (file.tryLockSync(exclusive)) return;
  const name = ws.relative(subject);
  const notice = setTimeout(
    () => ws.host.warn(`Waiting for another process to release ${name}`),
    REPORT_AFTER_MS,
  );
  const locked = await flock(file, exclusive, GIVE_UP_AFTER_MS).finally(() => clearTimeout(notice));
  if (locked) return;
  throw new GoalError(
    "lock-timeout",
    `Cannot lock ${name}: another process has held it for ${GIVE_UP_AFTER_MS / 1000} seconds`,
    "Wait for that process or end it, then try again",
  );
}

export function requireFolder(ws: Workspace, folder: string): Deno.FileInfo {
  const info = ws.disk.stat(folder);
  if (info?.isDirectory) return info;
  throw new GoalError(
    "not-found",
    `${ws.relative(folder)}: ${info ? "not a folder" : "no such folder"}`,
    "Check the path. `goal list` shows the goals in the default places",
  );
}

export async function lockFolder(ws: Workspace, folder: string, exclusive: boolean): Promise<Lock> {
  for (;;) {
    const { ino } = requireFolder(ws, folder);
    const file = ws.disk.open(folder);
    await waitForLock(ws, file, exclusive, folder);
    // The folder may have been replaced meanwhile, for instance by a checkout.
    if (file.statSync().ino === ino && ws.disk.stat(folder)?.ino === ino) {
      return { release: () => file.close() };
    }
    file.close();
  }
}

/** Takes each lock in turn, runs `action`, and releases them whatever happens. */
export async function holding<T>(
  takers: (() => Promise<Lock | undefined>)[],
  action: () => T | Promise<T>,
): Promise<T> {
  const held: (Lock | undefined)[] = [];
  try {
    for (const take of takers) held.unshift(await take());
    return await action();
  } finally {
    for (const lock of held) lock?.release();
  }
}
