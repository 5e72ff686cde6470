import { sha256Hex } from "../model/base/digest.ts";
import { encode, sortedSet } from "../model/base/text.ts";
import { holding, type Lock, lockFolder, waitForLock } from "./locks.ts";
import { isWithin, type Workspace } from "./workspace.ts";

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
