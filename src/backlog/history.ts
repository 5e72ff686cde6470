// Compares today's records with those at the merge base, which the branch's author cannot change.
import path from "path-browserify";
import { Clone } from "../git/clone.ts";
import { type Context, goalAt, type GoalHandle, isPresent } from "../record/context.ts";
import { GOAL_FILE, PROJECT_ROOT, snapshotPath } from "../record/format/layout.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { type History, rewrittenHistory } from "../record/merge/history.ts";
import {
  goalFilesAt,
  historyIn,
  listGoalFiles,
  placeOf,
  readGoalFiles,
} from "../record/stores/revision/store.ts";
import { GoalError, refuseAll } from "../system/errors.ts";
import { sortedSet } from "../system/text.ts";

/** One goal's folder, one goals root, or with neither the whole workspace. */
export interface HistoryScope {
  address?: string;
  root?: string;
}

/** A goal whose files differ from the merge base's. */
export interface ChangedGoal extends GoalHandle {
  folder: string;
  /** Absent for a new goal, and for one that was committed broken. */
  before?: History;
  /** Absent for a goal that was removed, or is broken. */
  after?: GoalRecord;
  broken?: GoalError;
  /** How its history was rewritten. */
  rewritten: string[];
  /** Set in place of `rewritten` when a `git revert` explains the loss of history. */
  reverted?: { commit: string; undone: string[] };
}

export interface Comparison {
  mergeBase: string;
  /** How many goals the merge base has in the scope. */
  compared: number;
  changed: ChangedGoal[];
}

const REMOVED = "the goal was removed";

function rewritten(before: History | undefined, after: History | undefined): string[] {
  return !before ? [] : after ? rewrittenHistory(before, after) : [REMOVED];
}

/**
 * The revert that explains a rewritten history. Anyone can write its message, so it counts only if it took the goal
 * back to an earlier version, and nothing was rewritten since.
 */
async function revertOf(
  clone: Clone,
  mergeBase: string,
  { folder, before, after }: ChangedGoal,
): Promise<string | undefined> {
  // A revert that went through `goal merge` keeps all of the history, and takes back only the outcome.
  const asOpen = before
    && { ...before, goal: { ...before.goal, status: { ...before.goal.status, outcome: "open" as const } } };
  for (const commit of await clone.reverts(mergeBase, folder)) {
    const files = await goalFilesAt(clone.root, commit, folder);
    const restored = historyIn(files);
    const wentBack = files.size === 0
      || (restored && (rewritten(restored, before).length === 0 || rewritten(asOpen, restored).length === 0));
    if (wentBack && rewritten(restored, after).length === 0) return commit;
  }
}

/** Compares the work tree with the newest commit that HEAD shares with `base`. */
export async function compareWithBase(
  context: Context,
  base: string,
  { address, root }: HistoryScope = {},
): Promise<Comparison> {
  const { ws } = context;
  const clone = new Clone(ws.root, !ws.system.confined);
  const mergeBase = await clone.mergeBase(base);
  const top = address ?? root ?? ".";
  const inScope = (folder: string) => address ? folder === top : !root || path.dirname(folder) === top;
  const [listed, paths] = await Promise.all([
    listGoalFiles(ws.root, mergeBase, top),
    clone.changesSince(mergeBase, top),
  ]);
  const committed = new Map(
    [...listed].filter(([folder, files]) =>
      inScope(folder) && files.has(GOAL_FILE) && files.has(snapshotPath(1))
    ),
  );
  const folders = sortedSet(paths.flatMap((file) => placeOf(file)?.folder ?? [])).filter(inScope);
  const earlier = await readGoalFiles(
    ws.root,
    new Map([...committed].filter(([folder]) => folders.includes(folder))),
  );

  const changed: ChangedGoal[] = [];
  for (const folder of folders) {
    const open = goalAt(context, folder, ws.root);
    // Other programs have files of the same names.
    const isGoal = path.dirname(folder) === PROJECT_ROOT
      ? open.goals.has(open.id)
      : ws.disk.stat(`${ws.root}/${folder}/${snapshotPath(1)}`);
    if (!committed.has(folder) && !isGoal) continue;
    const before = historyIn(earlier.get(folder) ?? new Map());
    if (committed.has(folder) && !before) {
      ws.system.warn(`${folder} was broken at ${base}, so its history is not checked`);
    }
    const goal: ChangedGoal = { ...open, folder, before, rewritten: [] };
    changed.push(goal);
    try {
      goal.after = isPresent(open) ? await open.goals.read(open.id, { fromFiles: true }) : undefined;
    } catch (error) {
      goal.broken = ws.failure(error);
      continue;
    }
    const undone = rewritten(before, goal.after);
    const isAchieved = goal.after?.goal.status.outcome === "achieved";
    const commit = undone.length > 0 && !isAchieved && await revertOf(clone, mergeBase, goal);
    if (commit) goal.reverted = { commit, undone };
    else goal.rewritten = undone;
  }
  return { mergeBase, compared: committed.size, changed };
}

/** Refuses a history that was rewritten, and a record that cannot be compared. */
export function refuseRewritten({ mergeBase, changed }: Comparison, base: string): void {
  const broken = changed.find((goal) => goal.broken && goal.before)?.broken;
  if (broken) throw broken;
  const problems = changed.flatMap(({ folder, rewritten }) =>
    rewritten.map((it) => `${folder}: since ${base}, ${it}`)
  );
  const folder = changed.find(({ rewritten }) => rewritten.length > 0)?.folder;
  refuseAll(
    "ledger-regressed",
    problems,
    `See the change with \`git diff ${
      mergeBase.slice(0, 12)
    } -- ${folder}\`. To drop an item openly, use \`goal supersede\``,
  );
}
