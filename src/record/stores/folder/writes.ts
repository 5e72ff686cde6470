// The folder store's ordinary writes.
import path from "path-browserify";
import {
  bestEffort,
  isOccupied,
  removeTree,
  replaceFile,
  temporaryName,
  writeLargeTree,
} from "../../../system/durable.ts";
import { GoalError, refuseAll } from "../../../system/errors.ts";
import { fieldName } from "../../../system/formats/validate.ts";
import { LIMITS, requireAtMost } from "../../../system/limits.ts";
import { requireFolder, withWriteLocks } from "../../../system/locks.ts";
import { credentialsIn } from "../../../system/secrets/leaks.ts";
import { momentOf } from "../../../system/system.ts";
import { withLf } from "../../../system/text.ts";
import { Workspace } from "../../../system/workspace.ts";
import { encodeWhole, evidenceFolders } from "../../codec/encode.ts";
import { type DiskFolder, Folder } from "../../codec/folder.ts";
import { renderReadme } from "../../codec/readme.ts";
import {
  attemptPath,
  ATTEMPTS,
  CRITERIA_FILE,
  FIRST_SETTINGS,
  GOAL_FILE,
  GOAL_SETTINGS,
  isLeftover,
  isLitter,
  README_FILE,
  ROOT_SETTINGS,
  SETTINGS_NAMES,
  SNAPSHOTS,
} from "../../format/layout.ts";
import { goalID, type GoalRecord } from "../../format/record.ts";
import { Home } from "../../home/home.ts";
import { ensureUserFolder } from "../../home/user-files.ts";
import { requireVersion, seal } from "../../transitions/guards.ts";
import {
  alreadyExists,
  type CreateOptions,
  type GoalStore,
  type Transition,
  type Updated,
  type UpdateOptions,
} from "../store.ts";
import { keepCopy } from "./copies.ts";
import { publish, writeReadme } from "./publication.ts";
import { markRelinked, readRecord } from "./reads.ts";

export { withWriteLocks } from "../../../system/locks.ts";

async function loadVersion(home: Home, folder: DiskFolder, options: UpdateOptions): Promise<GoalRecord> {
  requireFolder(folder.ws, folder.dir);
  const record = await readRecord(home, folder, { fromFiles: options.fromFiles });
  requireVersion(record, options.expectedResourceVersion);
  return record;
}

/** Stores one transition. The caller holds the goal's write lock. */
export async function storeTransition<Result>(
  home: Home,
  key: string,
  folder: DiskFolder,
  transition: Transition<Result>,
  options: UpdateOptions,
): Promise<Updated<Result>> {
  const before = await loadVersion(home, folder, options);
  const moment = momentOf(home.ws.system);
  const { record: after, result } = transition(before, moment);
  if (after === before) return { record: before, result };
  const record = seal(before, after, moment.now);
  await refuseCredentials(before, record);
  keepCopy(home, key, folder, publish(folder, before, record));
  if (after.goal.spec.relationships !== before.goal.spec.relationships) markRelinked(folder);
  if (record.goal.spec.scope === "project") bestEffort(home.ws, () => ensureGoalSettings(folder));
  return { record, result };
}

export async function render(
  home: Home,
  folder: DiskFolder,
  options: UpdateOptions & { limit?: number },
): Promise<GoalRecord> {
  const record = await loadVersion(home, folder, options);
  writeReadme(folder, record, options.limit || undefined);
  return record;
}

/** `rootOf` gives nothing for a goal that belongs in the home. */
export async function createGoals(
  home: Home,
  store: GoalStore,
  records: readonly GoalRecord[],
  rootOf: (record: GoalRecord) => string | undefined,
  { sources = [], confirm }: CreateOptions,
): Promise<void> {
  const { ws } = home;
  const goals = records.map((record): NewGoal => ({ record, files: encodeWhole(record, sources) }));
  for (const record of records) await refuseCredentials(sources[0]?.record, record);

  await store.exclusively(async () => {
    for (const record of records) {
      const id = goalID(record);
      const target = rootOf(record) ? [`${rootOf(record)}/${id}`] : home.find(`goals/${id}`);
      const isCopy = sources.some((source) => goalID(source.record) === id);
      const taken = target.find((dir) => isOccupied(ws, dir))
        ?? (!isCopy && store.has(id) && store.folder(id));
      if (taken) throw alreadyExists(ws.relative(taken));
    }
    for (const [given, group] of Map.groupBy(goals, ({ record }) => rootOf(record))) {
      if (given) ensureUserFolder(ws, given);
      const root = given ?? home.ensure("goals");
      const dirs = group.map(({ record }) => `${root}/${goalID(record)}`);
      // The Go implementation creates one goal at a time, under a lock of that goal's own.
      await withWriteLocks(ws, dirs.length === 1 ? dirs : [], () => publishNew(ws, root, group, confirm));
      confirm = undefined;
      group.forEach(({ record, files }, index) =>
        keepCopy(home, store.key(goalID(record)), new Folder(ws, dirs[index]), { files })
      );
    }
  });
}

// A project goal is committed, and its text can never be edited, so no credential may enter it.

function* strings(value: unknown, path: readonly string[] = []): Generator<[field: string, text: string]> {
  if (typeof value === "string") yield [fieldName(path), value];
  else if (typeof value === "object" && value) {
    for (const [key, inner] of Object.entries(value)) yield* strings(inner, [...path, key]);
  }
}

/** Each string in `record` with its location, leaving out the documents that it shares with `other`. */
function textsOf(record: GoalRecord, other: GoalRecord | undefined): [name: string, text: string][] {
  const shared = new Set<unknown>([...other?.snapshots ?? [], ...other?.attempts ?? []]);
  const documents: [string, unknown][] = [
    [GOAL_FILE, record.goal],
    ...record.snapshots.map((it): [string, unknown] => [CRITERIA_FILE, it]),
    ...record.attempts.map((it): [string, unknown] => [attemptPath(it, "attempt.yaml"), it]),
  ];
  return [
    ...documents.filter(([, it]) => !shared.has(it)).flatMap(([file, document]) =>
      [...strings(document)].map(([field, text]): [string, string] => [`${file}: ${field}`, text])
    ),
    ...record.texts,
  ];
}

/** Text that `before` holds already is let through, or a goal with an old leak could never be written again. */
export async function refuseCredentials(before: GoalRecord | undefined, after: GoalRecord): Promise<void> {
  if (after.goal.spec.scope !== "project") return;
  const seen = new Set(before ? textsOf(before, after).map(([, text]) => text) : []);
  const leaks: string[] = [];
  for (const [name, text] of textsOf(after, before)) {
    if (!seen.has(text) && seen.add(text)) leaks.push(...await credentialsIn(name, text));
  }
  refuseAll(
    "not-portable",
    leaks.map((leak) => `Cannot write ${leak}`),
    "A project goal is committed. Leave the secret out, or have the check read it from the environment",
  );
}

// Making goals appear. The caller holds the backlog's lock.

/** The Go implementation stages without our lock, so its temporary folders are removed only after this long. */
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

function sweep(ws: Workspace, root: string, entries: readonly Deno.DirEntry[]): void {
  for (const { name } of entries.filter((entry) => isLeftover(entry.name))) {
    bestEffort(ws, () => {
      const age = Date.now() - (ws.disk.stat(`${root}/${name}`)?.mtime?.getTime() ?? 0);
      if (name.startsWith(".goal-create-") || age > ABANDONED_AFTER_MS) removeTree(ws, `${root}/${name}`);
    });
  }
}

export interface NewGoal {
  record: GoalRecord;
  files: ReadonlyMap<string, string>;
}

/** Stages every goal, and then makes each appear in one rename. */
async function publishNew(
  ws: Workspace,
  root: string,
  goals: readonly NewGoal[],
  confirm?: () => void | Promise<void>,
): Promise<void> {
  const entries = ws.disk.list(root);
  const present = entries.filter(({ name, isDirectory }) => isDirectory && name[0] !== ".").length;
  requireAtMost(
    present + goals.length,
    LIMITS.goals,
    `goals in ${ws.relative(root)}`,
    "Use another goals root",
  );
  sweep(ws, root, entries);
  const settings = goals.some(({ record }) => record.goal.spec.scope === "project")
    ? ensureRootSettings(ws, root)
    : {};

  const stage = `${root}/${temporaryName(ws, "create")}`;
  const staged = new Map(
    goals.flatMap(({ record, files }) =>
      [...files, [README_FILE, renderReadme(record)], ...Object.entries(settings)]
        .map(([name, text]) => [`${goalID(record)}/${name}`, text] as const)
    ),
  );
  const ids = goals.map(({ record }) => goalID(record));
  let made = 0;
  try {
    await writeLargeTree(ws, stage, staged, [
      ...ids.map((id) => `${id}/${ATTEMPTS}`),
      ...evidenceFolders(staged.keys()),
    ]);
    await confirm?.();
    for (const id of ids) {
      if (!isOccupied(ws, `${root}/${id}`)) removeTree(ws, `${root}/${id}`);
      ws.disk.rename(`${stage}/${id}`, `${root}/${id}`);
      made++;
    }
    bestEffort(ws, () => ws.disk.remove(stage));
    ws.disk.sync(root);
  } catch (error) {
    bestEffort(ws, () => removeTree(ws, stage));
    if (made === 0) throw error;
    const { code, message } = ws.failure(error);
    throw new GoalError(
      code,
      `${ws.relative(`${root}/${ids[made - 1]}`)} was created, but may not survive a power cut: ${message}`,
      "Check the disk. The next write to the goal syncs it",
    );
  }
}

// Keeping git and formatters away from the records of a project.

const SETTINGS_BYTES = 4096;

/** Whether a root holds anything but goals, a page about them, and files of our own. */
function holdsSource(ws: Workspace, root: string): boolean {
  return root === ws.root || ws.disk.list(root).some(({ name, isDirectory }) =>
    isDirectory
      ? name[0] !== "." && !ws.disk.stat(`${root}/${name}/${SNAPSHOTS}`) && isOccupied(ws, `${root}/${name}`)
      : name[0] !== "." && ![README_FILE, "catalog.json", ...SETTINGS_NAMES].includes(name) && !isLitter(name)
  );
}

/**
 * Writes the settings that a root lacks. Where they would reach the user's own files, or the user has such a file
 * already, it gives the settings that each goal's folder needs instead.
 */
function ensureRootSettings(ws: Workspace, root: string): Record<string, string> {
  const shared = holdsSource(ws, root);
  const perGoal: Record<string, string> = {};
  for (const name of SETTINGS_NAMES) {
    const file = `${root}/${name}`;
    const info = ws.disk.stat(file);
    const bytes = info?.isFile && ws.disk.read(file, SETTINGS_BYTES);
    const text = bytes ? new TextDecoder().decode(bytes) : "";
    const isOutdated = text === FIRST_SETTINGS[name];
    // An earlier release's `.gitattributes` also matched the user's source, so it is replaced even in a shared root.
    if (shared ? isOutdated && name === ".gitattributes" : isOutdated || !info) {
      replaceFile(ws, file, ROOT_SETTINGS[name]);
    } else if (withLf(text) !== ROOT_SETTINGS[name]) perGoal[name] = GOAL_SETTINGS[name];
  }
  return perGoal;
}

/** Guards a goal that was made without the settings, or has lost them. */
export function ensureGoalSettings({ ws, dir }: DiskFolder): void {
  const root = path.dirname(dir);
  const lacks = (name: string) => !ws.disk.stat(`${root}/${name}`) && !ws.disk.stat(`${dir}/${name}`);
  if (dir === ws.root || !SETTINGS_NAMES.some(lacks)) return;
  for (const [name, text] of Object.entries(ensureRootSettings(ws, root))) {
    if (!ws.disk.stat(`${dir}/${name}`)) replaceFile(ws, `${dir}/${name}`, text);
  }
}
