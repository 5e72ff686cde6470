// Where one goal stands among the others.
import type { LinkedGoal } from "../../gen/types.ts";
import { listedGoal } from "../backlog/listing.ts";
import { readStandings } from "../backlog/standings.ts";
import { byID } from "../backlog/states/graph.ts";
import type { GoalHandle } from "../record/context.ts";
import { approvalsOf } from "../record/format/approvals.ts";
import { caveatsOf } from "../record/format/caveats.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { summarizeWhole } from "../record/format/summary.ts";
import type { Backlog } from "../record/stores/store.ts";
import { sortedSet } from "../system/text.ts";
import type { Position } from "./views/brief.ts";

/** Parts and prerequisites beyond this many are judged from `goal.yaml` alone. */
const MOST_CHECKED = 100;

export async function positionOf(goal: GoalHandle, record: GoalRecord, backlog?: Backlog): Promise<Position> {
  const subject = summarizeWhole(record);
  const { standings, claims } = await readStandings(
    goal,
    backlog ?? await goal.goals.list({ around: goal.id }),
  );
  const parts = standings.waits.parts(goal.id).filter((part) => !standings.successor(part)).map(({ id }) =>
    id
  );
  const prerequisites = subject.outcome === "open"
    ? standings.waits.prerequisites(subject).map(({ id }) => id)
    : subject.needs ?? [];
  // `goal.yaml` alone does not show every caveat, so read in full the linked goals that may have one.
  const only = sortedSet([...parts, ...prerequisites]).filter((id) =>
    standings.waits.goals.get(id)?.doubtfulSince
  ).slice(0, MOST_CHECKED);
  const checked = byID(only.length > 0 ? (await goal.goals.list({ only, checked: true })).goals : []);
  const linked = (ids: readonly string[]) =>
    ids.length === 0 ? undefined : ids.map((goalID): LinkedGoal => {
      const other = checked.get(goalID) ?? standings.waits.goals.get(goalID);
      if (!other) return { goalID, title: "", state: "unknown" };
      const unapproved = checked.has(goalID) ? other.unapproved : other.doubtfulSince ? 1 : undefined;
      return { goalID, title: other.title, state: standings.of(other).state, unapproved };
    });
  const { state, reason, priority, labels, assignee, successor, claimedBy, unapproved } = listedGoal(
    subject,
    standings,
    claims.get(goal.id)?.by,
  );
  const approvals = approvalsOf(record.goal);
  return {
    state,
    reason,
    priority,
    labels,
    assignee,
    successor,
    claimedBy,
    parts: linked(parts),
    prerequisites: linked(prerequisites),
    caveats: caveatsOf(record),
    unapproved,
    approvals: approvals.length > 0 ? approvals : undefined,
  };
}

/** Whether every criterion that needs an approval has one. */
export async function isApproved(goal: GoalHandle, record: GoalRecord): Promise<boolean> {
  if (record.goal.status.outcome === "achieved") return true;
  return approvalsOf(record.goal).length > 0
    && (await (await import("../backlog/approvals.ts")).unapprovedCriteria(goal, record)).length === 0;
}
