// What a write that adds links between goals must know. The caller holds the locks of the goals roots.
import type { BrokenRecord } from "../../../gen/types.ts";
import { byID, cycleThrough, reachable, RELATIONSHIPS } from "../../model/backlog/graph.ts";
import { type GoalSummary, summarize } from "../../model/backlog/summary.ts";
import { GoalError } from "../../model/base/errors.ts";
import { listSome } from "../../model/base/text.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { Workspace } from "../../system/workspace.ts";
import { catalogAround } from "./roots.ts";
import { refuseBroken, scan, SUMMARIES } from "./scan.ts";

const PASSING: readonly string[] = ["publication-incomplete", "io-error", "lock-timeout"];

/** The goals around `root`, and the broken records that `targets` lead to. */
export async function readNeighbours(
  ws: Workspace,
  root: string,
  targets: readonly string[],
): Promise<{ goals: GoalSummary[]; unreadable: BrokenRecord[] }> {
  // The roots are looked up anew, as the other default root may have appeared while we waited for the lock.
  const { goals, broken } = await scan(ws, catalogAround(ws, root), SUMMARIES);
  const linked = reachable(goals, targets);
  const unreadable = broken.filter(({ goalID }) => linked.has(goalID));
  // Such a goal is sound, and might link back.
  refuseBroken(unreadable.filter(({ code }) => PASSING.includes(code)));
  return { goals, unreadable };
}

/** A goal that arrives with links closes a cycle if others already name it as a missing target. */
export async function refuseCycle(ws: Workspace, root: string, record: GoalRecord): Promise<void> {
  const arrival = summarize(record.goal);
  const targets = RELATIONSHIPS.flatMap(([, targetsOf]) => targetsOf(arrival));
  if (targets.length === 0) return;
  const goals = byID((await readNeighbours(ws, root, targets)).goals);
  // A promoted copy takes the place of its source, with the same links.
  if (goals.has(arrival.id)) return;
  goals.set(arrival.id, arrival);
  for (const [kind, targetsOf] of RELATIONSHIPS) {
    const cycle = cycleThrough(goals, arrival.id, targetsOf);
    if (cycle.length === 0) continue;
    throw new GoalError(
      "cycle",
      `Cannot add "${arrival.id}" to ${
        ws.relative(root)
      }: it would close a ${kind.toLowerCase()} cycle among ${listSome(cycle)}`,
      "Remove one of the links with `goal set-relationships`",
    );
  }
}
