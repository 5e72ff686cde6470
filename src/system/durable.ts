// Writing that survives a power cut: content is synced before it gets its name, and the name before we go on.
import path from "path-browserify";
import { encode } from "./text.ts";
import type { Workspace } from "./workspace.ts";

export const bytesOf = (content: string | Uint8Array): Uint8Array =>
  typeof content === "string" ? encode(content) : content;

export function temporaryName(ws: Workspace, purpose: "write" | "create" = "write"): string {
  return `.goal-${purpose}-${ws.system.randomHex(12)}`;
}

/** Runs a step whose failure loses nothing, such as tidying that a later write would repeat. Says if it worked. */
export function bestEffort(ws: Workspace, step: () => void): boolean {
  try {
    step();
    return true;
  } catch (error) {
    ws.failure(error);
    return false;
  }
}

/** Removes a file or a tree, if it exists, without following symlinks. */
export function removeTree(ws: Workspace, target: string): void {
  const info = ws.disk.stat(target);
  if (!info) return;
  if (info.isDirectory) { for (const { name } of ws.disk.list(target)) removeTree(ws, `${target}/${name}`); }
  ws.disk.remove(target);
}

/** Creates the missing parts of a folder's path, and gives the nearest folder that was already there. */
export function makeFolders(ws: Workspace, folder: string): string {
  if (ws.disk.stat(folder)) return folder;
  const present = makeFolders(ws, path.dirname(folder));
  try {
    ws.disk.mkdir(folder);
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
  return present;
}

/** Syncs the entries that lead from `top` down to `folder`. */
function syncWayTo(ws: Workspace, folder: string, top: string): void {
  const way = [];
  for (let inner = folder; inner !== top && inner !== "/";) way.push(inner = path.dirname(inner));
  ws.disk.sync(...way);
}

/** Creates the missing parts of a folder's path, durably. */
export function addMissingFolders(ws: Workspace, folder: string): void {
  syncWayTo(ws, folder, makeFolders(ws, folder));
}

/** Creates a folder below `top`, durably. */
export function ensureFolder(ws: Workspace, folder: string, top = ws.root): void {
  makeFolders(ws, folder);
  // A folder that exists may have been made by a process that died before syncing it.
  syncWayTo(ws, folder, top);
}

/**
 * Whether anything is at `dir`, beyond the empty folders that git leaves when it removes a goal.
 * Litter counts here, as an editor's backup may be the last copy of something.
 */
export function isOccupied(ws: Workspace, dir: string): boolean {
  const info = ws.disk.stat(dir);
  return !!info
    && (!info.isDirectory || ws.disk.list(dir).some(({ name }) => isOccupied(ws, `${dir}/${name}`)));
}

/** The paths of everything below `top` that is not a folder, without following symlinks. */
export function filesBelow(ws: Workspace, top: string): string[] {
  return ws.disk.list(top).flatMap(({ name, isDirectory }) =>
    isDirectory ? filesBelow(ws, `${top}/${name}`).map((inner) => `${name}/${inner}`) : [name]
  );
}

/** The bytes of the regular files below `top`, by path. */
export function readFiles(ws: Workspace, top: string, paths = filesBelow(ws, top)): Map<string, Uint8Array> {
  const regular = paths.filter((name) => ws.disk.stat(`${top}/${name}`)?.isFile);
  return new Map(regular.map((name) => [name, ws.disk.read(`${top}/${name}`, Infinity)!]));
}

type Files = ReadonlyMap<string, string | Uint8Array>;

/** Writes a new tree at `top`, and gives the paths that must be synced. */
export function createTree(
  ws: Workspace,
  top: string,
  files: Files,
  emptyFolders: readonly string[],
): string[] {
  const folders = new Set<string>();
  const make = (folder: string): void => {
    if (folders.has(folder)) return;
    if (folder !== top) make(path.dirname(folder));
    ws.disk.mkdir(folder);
    folders.add(folder);
  };
  for (const folder of emptyFolders) make(`${top}/${folder}`);
  for (const [name, text] of files) {
    make(path.dirname(`${top}/${name}`));
    ws.disk.create(`${top}/${name}`, bytesOf(text));
  }
  return [...[...files.keys()].map((name) => `${top}/${name}`), ...folders];
}

/** Writes a new tree at `top` and syncs all of it. The caller syncs the entry for `top` itself. */
export function writeTree(ws: Workspace, top: string, files: Files, emptyFolders: string[] = []): void {
  ws.disk.sync(...createTree(ws, top, files, emptyFolders));
}

/** With fewer files than this, starting threads costs more than it saves. */
const WORTH_THREADS = 100;

/** Like `writeTree`, for a tree that may be large. On a busy disk it is several times as fast. */
export async function writeLargeTree(ws: Workspace, top: string, files: Files, emptyFolders: string[] = []) {
  if (files.size < WORTH_THREADS) writeTree(ws, top, files, emptyFolders);
  else await ws.disk.syncAll(createTree(ws, top, files, emptyFolders));
}

/** Has `fill` write a temporary file beside `file`, which then takes its name. */
function renameInto(ws: Workspace, file: string, fill: (temporary: string) => void): void {
  const temporary = path.join(path.dirname(file), temporaryName(ws));
  try {
    fill(temporary);
    ws.disk.rename(temporary, file);
  } catch (error) {
    bestEffort(ws, () => removeTree(ws, temporary));
    throw error;
  }
}

/** Replaces one file, all or nothing. The paths `along` are synced too, before the file gets its name. */
export function replaceFile(
  ws: Workspace,
  file: string,
  text: string | Uint8Array,
  mode?: number,
  along: string[] = [],
): void {
  renameInto(ws, file, (temporary) => {
    ws.disk.create(temporary, bytesOf(text), mode);
    ws.disk.sync(...along, temporary);
  });
  ws.disk.sync(path.dirname(file));
}

/** Replaces one file, all or nothing as other processes see it, but not across a power cut. */
export function replaceUnsynced(ws: Workspace, file: string, text: string): void {
  renameInto(ws, file, (temporary) => ws.disk.create(temporary, bytesOf(text)));
}
