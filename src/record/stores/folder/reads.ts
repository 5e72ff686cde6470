// Reading records with the help of the index: one, or the goals of a root.
import path from "path-browserify";
import type { BrokenRecord } from "../../../../gen/types.ts";
import { bestEffort, temporaryName } from "../../../system/durable.ts";
import { LIMITS, requireAtMost } from "../../../system/limits.ts";
import { holding, lockFolder } from "../../../system/locks.ts";
import { sortedBy } from "../../../system/text.ts";
import type { Workspace } from "../../../system/workspace.ts";
import { type DiskFolder, Folder } from "../../codec/folder.ts";
import { GOAL_FILE } from "../../format/layout.ts";
import type { GoalRecord } from "../../format/record.ts";
import type { GoalSummary } from "../../format/summary.ts";
import type { Home } from "../../home/home.ts";
import { StampIndex } from "../../home/index.ts";
import { brokenRecord, type ListOptions, type ReadOptions } from "../store.ts";

/** The name of the entry about an index's own folder: a goal's whole record, or the names in a root. */
const ITSELF = "";
/** The name of the entry that says how git's index stood at the last look at every goal. */
const GIT_STATE = ".";
/** In a larger root, the Go implementation refuses to change links. */
const MOST_GOALS_IN_GO = 4096;
const PROGRESS_EVERY = 64;

type IndexedRecord = Omit<GoalRecord, "texts"> & { texts: [path: string, text: string][] };

/**
 * Attempts that have not changed come from the index. So does all of a record that is only to be shown, which spares
 * loading the parser and the validators.
 */
export async function readRecord(
  home: Home,
  folder: DiskFolder,
  { texts, fromFiles, toShow }: ReadOptions = {},
): Promise<GoalRecord> {
  const open = () => new StampIndex(home, "record", folder.dir);
  const index = toShow ? open() : undefined;
  const known = index?.recall<IndexedRecord>(ITSELF);
  if (known) return { ...known, texts: new Map(known.texts) };
  const { loadRecord } = await import("../../codec/load.ts");
  const cache = fromFiles || texts === "all" ? undefined : () => index ?? open();
  const record = loadRecord(folder, { texts, cache });
  index?.learn(ITSELF, folder.touched, JSON.stringify({ ...record, texts: [...record.texts] }));
  index?.save();
  return record;
}

/** The folders in a root that may be records, sorted. */
export function candidateNames(ws: Workspace, root: string, index?: StampIndex): string[] {
  const known = index?.recall<string[]>(ITSELF);
  if (Array.isArray(known) && !/(^|\0)\.|\//.test(known.join("\0"))) return known;
  const names = ws.disk.list(root).filter(({ name, isDirectory }) => isDirectory && name[0] !== ".")
    .map(({ name }) => name).sort();
  index?.learn(ITSELF, [""], JSON.stringify(names));
  return names;
}

export interface Scan {
  /** Each sound goal's summary as JSON. */
  found: Map<string, string>;
  broken: BrokenRecord[];
}

/**
 * Goes on past broken records. `words` gives the arguments that name a goal, for their hints. `others` are the
 * goals of other roots, through which links may lead.
 */
export async function scanRoot(
  home: Home,
  root: string,
  { only, around, toShow, checked, fromFiles }: ListOptions,
  words: (id: string) => string,
  others: Scan["found"],
): Promise<Scan> {
  const { ws } = home;
  // For a few named goals, reading one file each is faster than loading a large root's index.
  const index = fromFiles || (only && !checked)
    ? undefined
    : new StampIndex(home, checked ? "checked" : "summaries", root, (name) => `${root}/${name}`);
  const names = only?.filter((name) => ws.disk.stat(`${root}/${name}`)?.isDirectory).sort()
    ?? candidateNames(ws, root, index);
  requireAtMost(
    names.length,
    LIMITS.goals,
    `goals in ${ws.relative(root)}`,
    "Move some to another goals root",
  );

  const scan: Scan = { found: new Map(), broken: [] };
  async function read(name: string, position = 1): Promise<string | undefined> {
    if (position % PROGRESS_EVERY === 0) ws.system.progress("Reading goals", position / names.length);
    try {
      return keep(name, await readSummary(home, `${root}/${name}`, { checked, fromFiles }, index));
    } catch (error) {
      scan.broken.push(brokenRecord(name, words(name), ws.failure(error)));
    }
  }
  const keep = (name: string, json?: string) => (json && scan.found.set(name, json), json);
  const recall = (name: string) => keep(name, index?.recallJson(name));

  // Only a part names its parent, so finding a goal's parts takes a look at every `goal.yaml`. A view is spared that in
  // a very large root, where links change only through git, which then rewrites its index, or with `markRelinked`.
  const git = !only && names.length > MOST_GOALS_IN_GO ? gitState(home) : undefined;
  const isGitStill = !!git && index?.recallJson(GIT_STATE) === git;
  if (index && isGitStill && around && toShow) {
    const presumed: (string | undefined)[] = [...others.values()];
    for (const name of names) presumed.push(index.presume(name) ?? await read(name));
    await goalsAround(
      around,
      presumed,
      (name) => scan.found.get(name) ?? (index.presume(name) ? recall(name) ?? read(name) : others.get(name)),
    );
  } else {
    for (let position = 0; position < names.length; position++) {
      if (!recall(names[position])) await read(names[position], position + 1);
    }
    if (git && !isGitStill) index?.learn(GIT_STATE, [""], git);
  }
  index?.save(only ? undefined : [ITSELF, GIT_STATE, ...names]);
  return scan;
}

/** How this worktree's git index stands, as JSON. */
function gitState({ ws, repository }: Home): string | undefined {
  const info = repository && ws.disk.stat(`${repository.own}/index`);
  return repository && JSON.stringify([info?.ino, info?.size, info?.mtime]);
}

/** The parser and the validators, which are loaded only when the index falls short. */
let parser: typeof import("../../codec/load.ts") | undefined;

/** A goal's summary as JSON, from its files. Gives nothing for a folder that is no record. */
async function readSummary(
  home: Home,
  dir: string,
  { checked, fromFiles }: ListOptions,
  index?: StampIndex,
): Promise<string | undefined> {
  const { readGoalSummary } = parser ??= await import("../../codec/load.ts");
  const cache = fromFiles ? undefined : () => new StampIndex(home, "record", dir);
  function read(): string | undefined {
    const folder = new Folder(home.ws, dir);
    const top = folder.list("");
    if (!folder.isRecord(top)) return undefined;
    const json = JSON.stringify(readGoalSummary(folder, { checked, cache }, top));
    index?.learn(folder.name, checked ? folder.touched : [GOAL_FILE], json);
    return json;
  }
  try {
    return read();
  } catch {
    // A write may have been under way, so only a failure under the goal's lock counts.
    return holding([() => lockFolder(home.ws, dir, false)], read);
  }
}

/** Changes the times of a goal's root, after which no view presumes to know who is part of whom there. */
export function markRelinked({ ws, dir }: DiskFolder): void {
  const mark = `${path.dirname(dir)}/${temporaryName(ws)}`;
  bestEffort(ws, () => dir === ws.root || (ws.disk.mkdir(mark), ws.disk.remove(mark)));
}

/**
 * The goals on which the standing of `id` can depend: its prerequisites, parent, parts and successor, and theirs.
 * `all` are searched for links back, and `jsonOf` gives each goal that is reached.
 */
export async function goalsAround(
  id: string,
  all: Iterable<string | undefined>,
  jsonOf: (name: string) => string | undefined | Promise<string | undefined>,
): Promise<GoalSummary[]> {
  const namedBy = new Map<string, string[]>();
  for (const json of all) {
    if (!json || !/"(parent|replaces)":/.test(json)) continue;
    const { id, parent = "", replaces = [] }: GoalSummary = JSON.parse(json);
    for (const other of [parent, ...replaces]) namedBy.get(other)?.push(id) ?? namedBy.set(other, [id]);
  }
  const names = new Set([id]);
  const goals: GoalSummary[] = [];
  for (const name of names) {
    const goal: GoalSummary | null = JSON.parse(await jsonOf(name) ?? "null");
    if (!goal) continue;
    goals.push(goal);
    for (const other of [goal.parent ?? id, ...goal.needs ?? [], ...namedBy.get(name) ?? []]) {
      names.add(other);
    }
  }
  return sortedBy(goals, (goal) => goal.id);
}
