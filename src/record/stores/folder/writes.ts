// The folder store's ordinary writes.
import { bestEffort, isOccupied } from "../../../system/durable.ts";
import { refuseAll } from "../../../system/errors.ts";
import { fieldName } from "../../../system/formats/validate.ts";
import { requireFolder, withWriteLocks } from "../../../system/locks.ts";
import { credentialsIn } from "../../../system/secrets/leaks.ts";
import { momentOf } from "../../../system/system.ts";
import { encodeWhole } from "../../codec/encode.ts";
import { type DiskFolder, Folder } from "../../codec/folder.ts";
import { attemptPath, CRITERIA_FILE, GOAL_FILE } from "../../format/layout.ts";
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
import { type NewGoal, publishNew } from "./create.ts";
import { publish, writeReadme } from "./publication.ts";
import { markRelinked, readRecord } from "./reads.ts";
import { ensureGoalSettings } from "./settings.ts";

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
