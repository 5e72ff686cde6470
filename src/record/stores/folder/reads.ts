// Reading records with the help of the index: one, or every goal of a root.
import type { BrokenRecord, GoalAttempt } from "../../../../gen/types.ts";
import { LIMITS, requireAtMost } from "../../../system/limits.ts";
import { holding, lockFolder } from "../../../system/locks.ts";
import { Workspace } from "../../../system/workspace.ts";
import { type DiskFolder, type Entries, Folder } from "../../codec/folder.ts";
import { GOAL_FILE, INTENT_FILE } from "../../format/layout.ts";
import type { GoalRecord } from "../../format/record.ts";
import type { GoalSummary } from "../../format/summary.ts";
import { Home } from "../../home/home.ts";
import { SPARES_LOADING, StampIndex } from "../../home/index.ts";
import { type Backlog, brokenRecord, type ListOptions, type ReadOptions } from "../store.ts";

type IndexedRecord = Omit<GoalRecord, "texts"> & { texts: [path: string, text: string][] };

/** The index of one goal's attempts, which is read only if it is asked for. */
function attemptIndex(home: Home, { dir }: DiskFolder): () => StampIndex<GoalAttempt> {
  return () => new StampIndex(home, "attempts", dir, () => dir);
}

/** Loads a record from its files, except for the attempts that the index has and that have not changed. */
export async function loadCurrent(
  home: Home,
  folder: DiskFolder,
  { texts, fromFiles }: ReadOptions,
): Promise<GoalRecord> {
  const { loadRecord } = await import("../../codec/load.ts");
  return loadRecord(folder, {
    texts,
    cache: fromFiles || texts === "all" ? undefined : attemptIndex(home, folder),
  });
}

/** A record to show comes whole from the index if no file has changed, which spares loading the parser and validators. */
export async function readRecord(
  home: Home,
  folder: DiskFolder,
  options: ReadOptions = {},
): Promise<GoalRecord> {
  if (!options.toShow) return loadCurrent(home, folder, options);
  const index = new StampIndex<IndexedRecord>(home, "record", folder.dir, () => folder.dir);
  const known = index.recall("");
  if (known) return { ...known, texts: new Map(known.texts) };
  const record = await loadCurrent(home, folder, {});
  index.learn("", folder.touched, { ...record, texts: [...record.texts] }, SPARES_LOADING);
  index.save();
  return record;
}

// Reading every goal of one root, going on past the broken ones.

/** Listing this many names costs as much as reading one record. */
const NAMES_PER_RECORD = 60;
const PROGRESS_EVERY = 64;
const PAGE_GOALS_KEPT = 100;
const SMALL_INDEX = 5000;

/** The folders in a root that may be records, sorted. */
export function candidateNames(ws: Workspace, root: string): string[] {
  const names: string[] = [];
  for (const { name, isDirectory } of ws.disk.list(root)) {
    if (isDirectory && name[0] !== ".") names.push(name);
  }
  return names.sort();
}

function indexedNames(home: Home, root: string): string[] {
  const index = new StampIndex<string[]>(home, "names", root, () => root);
  const known = index.recall("");
  if (Array.isArray(known) && !/(^|\0)\.|\//.test(known.join("\0"))) return known;
  const names = candidateNames(home.ws, root);
  index.learn("", [""], names, names.length / NAMES_PER_RECORD);
  index.save();
  return names;
}

/** `words` gives the arguments that name a goal, for the hints of broken ones. */
export async function scanRoot(
  home: Home,
  root: string,
  { only, checked, catalogued, fromFiles }: ListOptions,
  words: (id: string) => string,
): Promise<Backlog> {
  const { ws } = home;
  // For a few named goals, reading their files is faster than loading a large root's index.
  const kind = catalogued ? "catalogued" : !checked ? "summaries" : only ? "page" : "checked";
  const index = fromFiles || (only && !checked)
    ? undefined
    : new StampIndex<GoalSummary>(home, kind, root, (name) => `${root}/${name}`);
  const names = only?.filter((name) => ws.disk.stat(`${root}/${name}`)?.isDirectory).sort()
    ?? (index ? indexedNames(home, root) : candidateNames(ws, root));
  requireAtMost(
    names.length,
    LIMITS.goals,
    `goals in ${ws.relative(root)}`,
    "Move some to another goals root",
  );

  const goals = names.map((name) => index?.recall(name));
  const broken: BrokenRecord[] = [];
  if (!goals.includes(undefined)) return { goals: goals as GoalSummary[], broken };

  // Loaded only when the index falls short, which keeps parsers and validators off the warm path.
  const { readGoalSummary } = await import("../../codec/load.ts");
  const worth = names.length <= SMALL_INDEX ? SPARES_LOADING : 1;
  for (const [position, name] of names.entries()) {
    if (goals[position]) continue;
    if (position % PROGRESS_EVERY === PROGRESS_EVERY - 1) {
      ws.system.progress("Reading goals", position / names.length);
    }
    const folder = new Folder(ws, `${root}/${name}`);
    const cache = fromFiles ? undefined : attemptIndex(home, folder);
    const read = (top: Entries) =>
      folder.isRecord(top) ? readGoalSummary(folder, { checked, catalogued, cache }, top) : undefined;
    try {
      // One file needs no lock, unless a write is under way.
      const top = checked ? undefined : folder.list("");
      const goal = goals[position] = top && !top.has(INTENT_FILE)
        ? read(top)
        : await holding([() => lockFolder(ws, folder.dir, false)], () => read(folder.list("")));
      if (goal) index?.learn(name, checked ? folder.touched : [GOAL_FILE], goal, worth);
    } catch (error) {
      broken.push(brokenRecord(name, words(name), ws.failure(error)));
    }
  }
  // `list`, `ready` and `status` each check different goals, so the index keeps those of the last few commands too.
  index?.save(only ? new Set([...index.latest(PAGE_GOALS_KEPT), ...names]) : names);
  return { goals: goals.filter((goal) => goal !== undefined), broken };
}
