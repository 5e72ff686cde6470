// Reading every goal of one root, going on past the broken ones.
import type { BrokenRecord } from "../../../gen/types.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { LIMITS, requireAtMost } from "../../model/base/limits.ts";
import { GOAL_FILE, INTENT_FILE } from "../../model/record/layout.ts";
import { holding, lockFolder } from "../../system/locks.ts";
import { Workspace } from "../../system/workspace.ts";
import { type Entries, Folder } from "../codec/folder.ts";
import { Home } from "../home/home.ts";
import { type Backlog, brokenRecord, type ListOptions } from "../store.ts";
import { attemptIndex } from "./reads.ts";
import { SPARES_LOADING, StampIndex } from "./stamp-index.ts";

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
  { only, checked, catalogued, thorough }: ListOptions,
  words: (id: string) => string,
): Promise<Backlog> {
  const { ws } = home;
  // For a few named goals, reading their files is faster than loading a large root's index.
  const kind = catalogued ? "catalogued" : !checked ? "summaries" : only ? "page" : "checked";
  const index = thorough || (only && !checked)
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
  const { readGoalSummary } = await import("../codec/summary.ts");
  const worth = names.length <= SMALL_INDEX ? SPARES_LOADING : 1;
  for (const [position, name] of names.entries()) {
    if (goals[position]) continue;
    if (position % PROGRESS_EVERY === PROGRESS_EVERY - 1) {
      ws.system.progress("Reading goals", position / names.length);
    }
    const folder = new Folder(ws, `${root}/${name}`);
    const cache = thorough ? undefined : attemptIndex(home, folder);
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
