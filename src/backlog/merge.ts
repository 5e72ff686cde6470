// Settles the goals that git has left in conflict.
import path from "path-browserify";
import type { LinkCycle, Settlement } from "../../gen/types.ts";
import { type ConflictedGoal, conflictedGoals, stageGoal, versionsOf } from "../record/conflicts.ts";
import { type Context, goalAt, limitedToRoot } from "../record/context.ts";
import { merge } from "../record/merge/merge.ts";
import { GoalError } from "../system/errors.ts";
import { listSome, sortedSet } from "../system/text.ts";
import { linkCycles } from "./states/graph.ts";

export interface SettleOptions {
  choose?: "ours" | "theirs";
  /** Only the goal with this ID, or those whose IDs start with it. */
  only?: string;
}

async function settle(
  context: Context,
  conflicted: ConflictedGoal,
  { choose }: SettleOptions,
): Promise<Settlement["settled" | "unsettled"][number]> {
  const { ws, home } = context;
  const { goals, id: goalID } = goalAt(context, conflicted.folder, ws.root);
  const { base, ours, theirs } = await versionsOf(home, goals.key(goalID), conflicted);
  // A goal that one side removed and the other wrote to is kept.
  const sides = [ours, theirs].filter((side) => side !== undefined);
  if (sides.length === 0) return { goalID, message: "Neither side has its goal.yaml", conflicts: [] };
  const { record, conflicts } = merge(base?.record, sides[0].record, sides.at(-1)!.record, choose);
  if (conflicts.length > 0 && !choose) {
    const fields = sortedSet(conflicts.map(({ field }) => field));
    return { goalID, message: `The two sides disagree on its ${listSome(fields)}`, conflicts };
  }
  await goals.replace(record, sides);
  await stageGoal(ws, conflicted.folder);
  const { outcome } = record.goal.status;
  const reopened = outcome === "open" && sides.some((side) => side.record.goal.status.outcome === "achieved");
  return { goalID, outcome, reopened, conflicts };
}

function selected(all: ConflictedGoal[], only: string | undefined): ConflictedGoal[] {
  if (!only) return all;
  const exact = all.filter(({ folder }) => path.basename(folder) === only);
  const found = exact.length > 0 ? exact : all.filter(({ folder }) => path.basename(folder).startsWith(only));
  if (found.length > 0) return found;
  throw new GoalError(
    "not-found",
    `No goal whose ID starts with "${only}" is in conflict`,
    "Run `goal merge`",
  );
}

/** Merges, writes and stages each goal that it can. Other files, and the other goals, stay as git left them. */
export async function settleGoals(context: Context, options: SettleOptions = {}): Promise<Settlement> {
  const { ws, home } = context;
  const all = home.repository ? await conflictedGoals(ws) : [];
  const settlement: Settlement = { settled: [], unsettled: [], cycles: [] };
  for (const conflicted of selected(all, options.only)) {
    const goalID = path.basename(conflicted.folder);
    const result = await settle(context, conflicted, options)
      .catch((error) => ({ goalID, message: ws.failure(error).message, conflicts: [] }));
    if ("outcome" in result) settlement.settled.push(result);
    else settlement.unsettled.push(result);
  }

  // Two branches' links can form a cycle without any git conflict, so check every goal.
  const roots = sortedSet(all.map(({ folder }) => `${ws.root}/${path.dirname(folder)}`));
  const cycles = new Map<string, LinkCycle>();
  for (const root of [undefined, ...roots]) {
    const { goals, broken } = await limitedToRoot(context, root).goals.list();
    for (const cycle of linkCycles(goals)) cycles.set(JSON.stringify(cycle), cycle);
    for (const { goalID, code } of root ? [] : broken) {
      if (code !== "merge-conflict" || all.some(({ folder }) => path.basename(folder) === goalID)) continue;
      const message =
        `It holds conflict markers, but git no longer knows the sides. Run \`goal recover ${goalID}\``;
      settlement.unsettled.push({ goalID, message, conflicts: [] });
    }
  }
  return { ...settlement, cycles: [...cycles.values()] };
}
