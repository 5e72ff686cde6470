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
/** The name of the entry that says how git's index stood at the last look at every goal. It stands for the root too. */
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
 * Goes on past broken records. `words` gives the arguments that name a goal, for their hints.
 *
 * Only a part names its parent, so finding a goal's parts takes a look at every `goal.yaml`. A view is spared that in a
 * very large root, where links change only through git, which then rewrites its index, and through `markRelinked`.
 */
export async function scanRoot(
  home: Home,
  root: string,
  { only, around, toShow, checked, fromFiles }: ListOptions,
  words: (id: string) => string,
): Promise<Scan> {
  const { ws, repository } = home;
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
  let count = 0;
  const read = (name: string) => {
    if (++count % PROGRESS_EVERY === 0) ws.system.progress("Reading goals", scan.found.size / names.length);
    return readSummary(home, `${root}/${name}`, { checked, fromFiles }, index)
      .catch((error) => void scan.broken.push(brokenRecord(name, words(name), ws.failure(error))));
  };

  const isVeryLarge = repository && names.length > MOST_GOALS_IN_GO;
  const gitIndex = isVeryLarge && ws.disk.stat(`${repository.own}/index`);
  const gitState = isVeryLarge
    && JSON.stringify(gitIndex ? [gitIndex.ino, gitIndex.size, gitIndex.mtime] : []);
  const isGitStill = gitState && index?.recallJson(GIT_STATE) === gitState;
  // The list grows as links are followed.
  const wanted = new Set(isGitStill && around && toShow ? [around] : []);
  const isSpared = wanted.size > 0;
  const namedBy = backLinks(isSpared ? names : [], (name) => index!.presume(name) ?? void wanted.add(name));
  for (const name of isSpared ? wanted : names) {
    // A link may name a goal that is missing, which is not the same as broken.
    if (isSpared && !index!.presume(name) && !names.includes(name)) continue;
    const json = index?.recallJson(name) ?? await read(name);
    if (json) scan.found.set(name, json);
    if (json && isSpared) linksOf(JSON.parse(json), namedBy).forEach((other) => wanted.add(other));
  }
  if (gitState && !isGitStill && !only) index?.learn(GIT_STATE, [""], gitState);
  index?.save(only ? undefined : [ITSELF, GIT_STATE, ...names]);
  return scan;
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

/** For each goal, those that name it as their parent or as what they replace. */
function backLinks(
  names: Iterable<string>,
  jsonOf: (name: string) => string | undefined,
): Map<string, string[]> {
  const namedBy = new Map<string, string[]>();
  for (const name of names) {
    const json = jsonOf(name);
    if (!json || !/"(parent|replaces)":/.test(json)) continue;
    const { parent = "", replaces = [] }: GoalSummary = JSON.parse(json);
    for (const other of [parent, ...replaces]) namedBy.get(other)?.push(name) ?? namedBy.set(other, [name]);
  }
  return namedBy;
}

function linksOf({ id, parent = id, needs = [] }: GoalSummary, namedBy: Map<string, string[]>): string[] {
  return [parent, ...needs, ...namedBy.get(id) ?? []];
}

/** The goals on which the standing of `id` can depend: its prerequisites, parent, parts and successor, and theirs. */
export function goalsAround(id: string, found: Scan["found"]): GoalSummary[] {
  const namedBy = backLinks(found.keys(), (name) => found.get(name));
  const names = new Set([id]);
  const goals: GoalSummary[] = [];
  for (const name of names) {
    if (!found.has(name)) continue;
    goals.push(JSON.parse(found.get(name)!));
    for (const other of linksOf(goals.at(-1)!, namedBy)) names.add(other);
  }
  return sortedBy(goals, (goal) => goal.id);
}
