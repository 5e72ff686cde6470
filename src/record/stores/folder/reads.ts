// Reading records with the help of the index: one, or the goals of a root.
import type { BrokenRecord } from "../../../../gen/types.ts";
import { LIMITS, requireAtMost } from "../../../system/limits.ts";
import { holding, lockFolder } from "../../../system/locks.ts";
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
  /** Each sound goal's summary as JSON, in order of ID. */
  found: Map<string, string>;
  broken: BrokenRecord[];
}

/** Goes on past broken records. `words` gives the arguments that name a goal, for their hints. */
export async function scanRoot(
  home: Home,
  root: string,
  { only, checked, fromFiles }: ListOptions,
  words: (id: string) => string,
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
  let parser: typeof import("../../codec/load.ts") | undefined;
  const read = (name: string): void => {
    const folder = new Folder(ws, `${root}/${name}`);
    const top = folder.list("");
    if (!folder.isRecord(top)) return;
    const cache = fromFiles ? undefined : () => new StampIndex(home, "record", folder.dir);
    const json = JSON.stringify(parser!.readGoalSummary(folder, { checked, cache }, top));
    index?.learn(name, checked ? folder.touched : [GOAL_FILE], json);
    scan.found.set(name, json);
  };
  for (let position = 0; position < names.length; position++) {
    const name = names[position];
    const known = index?.recallJson(name);
    if (known) {
      scan.found.set(name, known);
      continue;
    }
    // Loaded only when the index falls short, which keeps parsers and validators off the warm path.
    parser ??= await import("../../codec/load.ts");
    if (position % PROGRESS_EVERY === PROGRESS_EVERY - 1) {
      ws.system.progress("Reading goals", position / names.length);
    }
    try {
      read(name);
    } catch {
      // A write may have been under way, so only a failure under the goal's lock counts.
      await holding([() => lockFolder(ws, `${root}/${name}`, false)], () => read(name))
        .catch((error) => scan.broken.push(brokenRecord(name, words(name), ws.failure(error))));
    }
  }
  index?.save(only ? undefined : [ITSELF, ...names]);
  return scan;
}

/** The goals on which the standing of `id` can depend: its prerequisites, parent, parts and successor, and theirs. */
export function goalsAround(id: string, found: Scan["found"]): GoalSummary[] {
  const namedBy = new Map<string, string[]>();
  found.forEach((json, name) => {
    if (!/"(parent|replaces)":/.test(json)) return;
    const { parent = "", replaces = [] }: GoalSummary = JSON.parse(json);
    for (const other of [parent, ...replaces]) namedBy.get(other)?.push(name) ?? namedBy.set(other, [name]);
  });
  const names = new Set([id]);
  const goals: GoalSummary[] = [];
  for (const name of names) {
    const goal: GoalSummary | null = JSON.parse(found.get(name) ?? "null");
    if (!goal) continue;
    goals.push(goal);
    for (const other of [goal.parent ?? id, ...goal.needs ?? [], ...namedBy.get(name) ?? []]) {
      names.add(other);
    }
  }
  return goals;
}
