import path from "path-browserify";
import { GoalError } from "../../model/base/errors.ts";
import { LIMITS, requireAtMost } from "../../model/base/limits.ts";
import { ATTEMPTS, GIT_SETTINGS, isLeftover, README_FILE } from "../../model/record/layout.ts";
import { goalID, type GoalRecord } from "../../model/record/record.ts";
import {
  bestEffort,
  ensureFolder,
  removeTree,
  replaceFile,
  temporaryName,
  writeTree,
} from "../../system/durable.ts";
import { isWithin, type Workspace } from "../../system/workspace.ts";
import { renderReadme } from "../../views/readme.ts";
import { afterImages, evidenceFolders } from "../codec/encode.ts";
import { catalogAround, isRecord } from "./roots.ts";
import { withWriteLocks } from "./write-locks.ts";

/** Another implementation stages without the root's lock, so its staging is left until it is surely dead. */
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

export function alreadyExists(ws: Workspace, dir: string, detail = "already exists"): GoalError {
  return new GoalError(
    "already-exists",
    `${ws.relative(dir)}: ${detail}`,
    "Choose another ID or another goals root",
  );
}

export function refuseOverlap(ws: Workspace, source: string, target: string): void {
  if (!isWithin(source, target) && !isWithin(target, source)) return;
  throw new GoalError(
    "invalid-input",
    `The source ${ws.relative(source)} and the target ${ws.relative(target)} overlap`,
    "Choose another --destination-goals-root",
  );
}

/** Runs `action` while nobody else can create a goal at `dir`, or write to `source`. */
export function withNewGoalLocks<T>(
  ws: Workspace,
  dir: string,
  source: string | undefined,
  action: () => T | Promise<T>,
): Promise<T> {
  const root = path.dirname(dir);
  // A refusal should not leave a new, empty root behind.
  if (!ws.disk.stat(root)) refuseTakenID(ws, dir, source);
  ensureFolder(ws, root);
  const goals = source ? [source] : [];
  return withWriteLocks(ws, { roots: catalogAround(ws, root), goals, entries: [dir] }, action);
}

/** The root of a goal whose neighbours are about to be read or made. It must lie in the workspace too. */
export function rootOf(ws: Workspace, dir: string): string {
  if (dir !== ws.root) return path.dirname(dir);
  throw new GoalError(
    "outside-workspace",
    "The goal's folder is the workspace itself, so its goals root lies outside",
    "Choose a wider workspace with --workspace-root",
  );
}

function prepareRoot(ws: Workspace, root: string, record: GoalRecord): void {
  const entries = ws.disk.list(root);
  const goals = entries.filter(({ name, isDirectory }) =>
    isDirectory && name[0] !== "." && name !== goalID(record)
  );
  requireAtMost(goals.length + 1, LIMITS.goals, `goals in ${ws.relative(root)}`, "Use another goals root");
  for (const { name } of entries.filter((entry) => isLeftover(entry.name))) {
    bestEffort(ws, () => {
      const age = Date.now() - (ws.disk.stat(`${root}/${name}`)?.mtime?.getTime() ?? 0);
      if (name.startsWith(".goal-create-") || age > ABANDONED_AFTER_MS) removeTree(ws, `${root}/${name}`);
    });
  }
  // In the workspace's own root these rules would cover the user's code too.
  if (record.goal.spec.scope !== "project" || root === ws.root) return;
  for (const [name, text] of Object.entries(GIT_SETTINGS)) {
    if (!ws.disk.stat(`${root}/${name}`)) replaceFile(ws, `${root}/${name}`, text);
  }
}

export interface Creation {
  record: GoalRecord;
  files: ReadonlyMap<string, string>;
  /** The goal that this one is a promoted copy of, and so may share an ID with. */
  source?: string;
  /** The last step before the goal appears, once everything is staged. */
  confirm?(): void;
}

/** Validates a new record before any folder is made for it. */
export function creationOf(record: GoalRecord): Creation {
  return { record, files: afterImages(undefined, record) };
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

function refuseTakenID(ws: Workspace, dir: string, source?: string): void {
  if (isOccupied(ws, dir)) throw alreadyExists(ws, dir);
  const twin = catalogAround(ws, path.dirname(dir)).map((root) => `${root}/${path.basename(dir)}`)
    .find((other) => other !== source && other !== dir && isRecord(ws, other));
  if (twin) throw alreadyExists(ws, twin, "already has this ID");
}

/** Makes a goal appear in one rename. The caller is inside `withNewGoalLocks`. */
export function publishNew(ws: Workspace, root: string, { record, files, source, confirm }: Creation): void {
  const dir = `${root}/${goalID(record)}`;
  refuseTakenID(ws, dir, source);
  prepareRoot(ws, root, record);
  const stage = `${root}/${temporaryName(ws, "create")}`;
  try {
    const withReadme = new Map(files).set(README_FILE, renderReadme(record));
    writeTree(ws, stage, withReadme, [ATTEMPTS, ...evidenceFolders(files.keys())]);
    confirm?.();
    if (!isOccupied(ws, dir)) removeTree(ws, dir);
    ws.disk.rename(stage, dir);
  } catch (error) {
    bestEffort(ws, () => removeTree(ws, stage));
    throw error;
  }
  try {
    ws.disk.sync(root);
  } catch (error) {
    const { code, message } = ws.failure(error);
    throw new GoalError(
      code,
      `${ws.relative(dir)} was created, but may not survive a power cut: ${message}`,
      "Check the disk. The next write to the goal syncs it",
    );
  }
}
