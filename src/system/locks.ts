// Locks are `flock`s on folders: every process sees them alike, they need no write access, and they die with
// their holder. They are taken in one order: `.goal/`, run lease, backlog, the Go tool's lock files, goal folders.
import { sha256Hex } from "./digest.ts";
import { GoalError } from "./errors.ts";
import { encode, sortedSet } from "./text.ts";
import { isWithin, type Workspace } from "./workspace.ts";

export interface Lock {
  release(): void;
}

const REPORT_AFTER_MS = 1000;
const GIVE_UP_AFTER_MS = 30_000;

/** Runs `step`, and closes `file` if it fails, so that a server that lives on keeps no lock by accident. */
function closingOnFailure<T>(file: Deno.FsFile, step: () => T): T {
  try {
    return step();
  } catch (error) {
    file.close();
    throw error;
  }
}

const POLL_MS = 10;

/** The offline executable's runtime has no `tryLockSync`, only a blocking lock. */
const canTry = (file: object): boolean => "tryLockSync" in file;

/**
 * Like `flock`, for a lock that may be held for hours. A wait that is given up keeps a thread until the lock comes
 * free, so this one polls.
 */
export async function tryFlock(file: Deno.FsFile, exclusive: boolean, patienceMs = 0): Promise<boolean> {
  if (!canTry(file)) return flock(file, exclusive, Math.max(patienceMs, 2 * POLL_MS));
  for (let waited = 0; !closingOnFailure(file, () => file.tryLockSync(exclusive)); waited += POLL_MS) {
    if (waited >= patienceMs) return file.close(), false;
    await new Promise((done) => setTimeout(done, POLL_MS));
  }
  return true;
}

/** Locks `file` within `patienceMs`, or else closes it and gives false. */
async function flock(
  file: Deno.FsFile,
  exclusive: boolean,
  patienceMs: number,
  onLongWait?: () => void,
): Promise<boolean> {
  if (canTry(file) && closingOnFailure(file, () => file.tryLockSync(exclusive))) return true;
  const locking = file.lock(exclusive).then(() => true);
  const timers = onLongWait ? [setTimeout(onLongWait, REPORT_AFTER_MS)] : [];
  const givingUp = new Promise<false>((done) => timers.push(setTimeout(done, patienceMs, false)));
  let locked = false;
  try {
    return locked = await Promise.race([locking, givingUp]);
  } finally {
    for (const timer of timers) clearTimeout(timer);
    // The wait cannot be cancelled, so a lock that comes too late is let go at once.
    if (!locked) locking.catch(() => {}).then(() => file.close());
  }
}

/** Locks `file`, reporting a wait and at last giving it up. */
async function waitForLock(
  ws: Workspace,
  file: Deno.FsFile,
  exclusive: boolean,
  subject: string,
): Promise<void> {
  const report = () => ws.system.warn(`Waiting for another process to release ${ws.relative(subject)}`);
  if (await flock(file, exclusive, GIVE_UP_AFTER_MS, report)) return;
  throw new GoalError(
    "lock-timeout",
    `Cannot lock ${ws.relative(subject)}: another process has held it for ${GIVE_UP_AFTER_MS / 1000} seconds`,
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

/** `wait` takes the lock, or closes the file and throws. */
export async function lockFolder(
  ws: Workspace,
  folder: string,
  exclusive: boolean,
  wait = (file: Deno.FsFile): Promise<void> => waitForLock(ws, file, exclusive, folder),
): Promise<Lock> {
  for (;;) {
    const { ino } = requireFolder(ws, folder);
    const file = ws.disk.open(folder);
    await wait(file);
    // The folder may have been replaced meanwhile, for instance by a checkout.
    if (closingOnFailure(file, () => file.statSync().ino === ino && ws.disk.stat(folder)?.ino === ino)) {
      return { release: () => file.close() };
    }
    file.close();
  }
}

/** Shares a folder's lock without yielding. Gives nothing if the folder was removed during the wait. */
export function lockFolderNow(ws: Workspace, folder: string): Lock | undefined {
  const file = ws.disk.open(folder);
  const isPresent = closingOnFailure(file, () => {
    file.lockSync(false);
    return file.statSync().ino === ws.disk.stat(folder)?.ino;
  });
  return isPresent ? { release: () => file.close() } : void file.close();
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

/** Opens the file that the Go implementation locks for `subject`, if `XDG_RUNTIME_DIR` is fit to hold it. */
function openRuntimeLockFile(ws: Workspace, subject: string): Deno.FsFile | undefined {
  const runtime = ws.system.env("XDG_RUNTIME_DIR");
  if (!runtime?.startsWith("/")) return undefined;
  try {
    const { isDirectory, uid, mode } = Deno.lstatSync(runtime);
    if (!isDirectory || uid !== Deno.uid() || (mode! & 0o777) !== 0o700) return undefined;
    const folder = `${Deno.realPathSync(runtime)}/alwaldend/goal/locks`;
    if (isWithin(ws.root, folder)) return undefined;
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const file = `${folder}/${sha256Hex(subject)}.lock`;
    const present = ws.disk.stat(file);
    if (Deno.realPathSync(folder) !== folder || (present && (!present.isFile || present.nlink !== 1))) {
      return undefined;
    }
    return Deno.openSync(file, { write: true, create: true, mode: 0o600 });
  } catch (error) {
    // Sandboxes make the folder read-only. The lock on the goal's own folder does not depend on it.
    ws.failure(error);
    return undefined;
  }
}

/** Takes the Go implementation's lock, so that it cannot write while we do. The lock file holds the holder's PID. */
async function lockRuntimeFile(ws: Workspace, subject: string): Promise<Lock | undefined> {
  const file = openRuntimeLockFile(ws, subject);
  if (!file) return undefined;
  await waitForLock(ws, file, true, subject);
  const label = (text: string): void => {
    try {
      file.truncateSync();
      file.writeSync(encode(text));
    } catch { /* The text is only a courtesy, and a full disk must not undo the lock. */ }
  };
  label(`${Deno.pid}\n`);
  return {
    release() {
      label("");
      file.close();
    },
  };
}

/** Runs `action` while nobody else, the Go implementation included, uses these goal folders. They need not exist. */
export function withWriteLocks<T>(
  ws: Workspace,
  dirs: readonly string[],
  action: () => T | Promise<T>,
): Promise<T> {
  const subjects = sortedSet(dirs);
  return holding([
    ...subjects.map((subject) => () => lockRuntimeFile(ws, subject)),
    ...subjects.map((subject) => async () =>
      ws.disk.stat(subject)?.isDirectory ? await lockFolder(ws, subject, true) : undefined
    ),
  ], action);
}
