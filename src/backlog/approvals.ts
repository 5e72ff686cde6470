// Whether a goal's approval is given, and whether it is time to ask for it.
import { contract } from "../../gen/records/approval-request.ts";
import type { Criterion } from "../../gen/types.ts";
import { type Context, type GoalHandle, keyOf } from "../record/context.ts";
import { approvalCriteria, approvalsOf, pendingApprovals } from "../record/format/approvals.ts";
import { itemStatuses } from "../record/format/ledger-view.ts";
import { criteriaItems, type GoalRecord } from "../record/format/record.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import type { Home } from "../record/home/home.ts";
import { roundsOf } from "../record/ledger.ts";
import { instantKey } from "../system/clock.ts";

/** The criteria that are not approved for the present tree. The tree is read only if the goal has an approval. */
export async function unapprovedCriteria(
  { ws }: Context,
  record: GoalRecord,
  tree?: string,
): Promise<Criterion[]> {
  if (approvalCriteria(record).length === 0) return [];
  if (approvalsOf(record.goal).length > 0) {
    tree ??= (await (await import("../record/tree/tree.ts")).readTree(ws.root)).fingerprint;
  }
  return pendingApprovals(record, tree);
}

/** The work looks done: every check has passed, or `finish` was tried and no check has failed since. */
function looksDone(goal: GoalHandle, record: GoalRecord): boolean {
  const statuses = itemStatuses(record, roundsOf(goal, record).map((round) => ({ ...round, here: true })));
  const asked = approvalRequestedAt(goal.home, keyOf(goal));
  const onlyApprovals = !record.goal.spec.objective
    && approvalCriteria(record).length === criteriaItems(record).length;
  if (statuses.length > 0 ? statuses.every(({ proven }) => proven) : onlyApprovals) return true;
  const isLater = (time: string) => instantKey(time) > instantKey(asked!);
  return !!asked && isLater(record.goal.metadata.creationTimestamp) === false
    && !statuses.some(({ proven, latest }) => !proven && latest && isLater(latest.startedAt));
}

/** Of `candidates`, those that lack nothing but an approval. */
export async function awaitingApproval(
  context: Context,
  candidates: readonly GoalSummary[],
): Promise<Set<string>> {
  const awaiting = new Set<string>();
  for (const { id } of candidates) {
    const record = await context.goals.read(id).catch((error) => void context.ws.failure(error));
    if (
      record && looksDone({ ...context, id }, record)
      && (await unapprovedCriteria(context, record)).length > 0
    ) awaiting.add(id);
  }
  return awaiting;
}

/** When `finish` was last refused for want of an approval. */
function approvalRequestedAt(home: Home, key: string): string | undefined {
  return home.read(`approval-requests/${key}.json`, contract)?.at;
}

export function requestApproval(home: Home, key: string): void {
  home.write(`approval-requests/${key}.json`, { at: home.ws.system.now() });
}
