// A person's word. Each approval is an annotation of its own, so two branches' approvals merge as a set, and a goal
// that has one stays readable by the Go implementation.
import { contract } from "../../../gen/records/approval.ts";
import type { Approval, Caveat, Criterion, CriterionView, Goal, LedgerView } from "../../../gen/types.ts";
import { instantKey, type Moment } from "../../system/clock.ts";
import { sha256Hex } from "../../system/digest.ts";
import { conform } from "../../system/formats/conform.ts";
import { sortedBy } from "../../system/text.ts";
import { criteriaItems, type GoalRecord } from "./record.ts";
import { withAnnotations } from "./tags.ts";

/** The evidence method of a criterion that only `goal approve` passes. */
export const BY_APPROVAL = "approval";
/** The annotation that marks a goal as needing approval, so that a list need not read its criteria. */
export const NEEDS_APPROVAL_KEY = "goals.alwaldend.com/needs-approval";

const KEY_PREFIX = "approvals.goals.alwaldend.com/";

export function approvalCriteria(record: Pick<GoalRecord, "snapshots">): Criterion[] {
  return criteriaItems(record).filter((it) => it.required && it.evidenceMethod === BY_APPROVAL);
}

export function withApprovalMark(record: GoalRecord): GoalRecord {
  return approvalCriteria(record).length > 0
    ? withAnnotations(record, { [NEEDS_APPROVAL_KEY]: "true" })
    : record;
}

/** Oldest first. An annotation that is not an approval counts for nothing. */
export function approvalsOf({ metadata: { annotations = {} } }: Goal): Approval[] {
  const approvals = Object.keys(annotations).filter((key) => key.startsWith(KEY_PREFIX)).flatMap((key) => {
    try {
      const value = conform(JSON.parse(annotations[key]), contract.shape);
      return contract.validate(value) ? [value] : [];
    } catch {
      return [];
    }
  });
  return sortedBy(approvals, ({ at }) => instantKey(at));
}

/** Whether the goal's latest change is that `goal approve` achieved it, which accepts every caveat. */
export function wasFinishedByApproval(goal: Goal): boolean {
  const { outcome, observedAt } = goal.status;
  return outcome === "achieved" && approvalsOf(goal).some(({ at, tree }) => tree && at === observedAt);
}

const caveatID = ({ kind, detail }: Caveat): string => sha256Hex(`${kind}\0${detail}`).slice(0, 16);

/** Who approved the caveat, if anybody has. */
export function approverOf(caveat: Caveat, goal: Goal): string | undefined {
  return approvalsOf(goal).find(({ caveats }) => caveats.includes(caveatID(caveat)))?.by;
}

/** The caveats that no person has approved. */
export function unapproved(caveats: readonly Caveat[], goal: Goal): Caveat[] {
  return caveats.filter((caveat) => approverOf(caveat, goal) === undefined);
}

/** The criteria that still need a person's word. An approval holds only for the tree that the person saw. */
export function pendingApprovals(record: GoalRecord, tree: string | undefined): Criterion[] {
  const passed = approvalsOf(record.goal).filter((it) => tree && it.tree === tree).flatMap((it) =>
    it.criteria
  );
  return approvalCriteria(record).filter(({ criterionID }) => !passed.includes(criterionID));
}

/** Records an approval. For an open goal, `tree` is the fingerprint of the files that were approved. */
export function approve(
  record: GoalRecord,
  { by, tree, caveats }: { by: string; tree?: string; caveats: readonly Caveat[] },
  { now }: Moment,
): GoalRecord {
  const criteria = tree ? approvalCriteria(record).map(({ criterionID }) => criterionID) : [];
  const text = JSON.stringify(
    { by, at: now, tree, criteria, caveats: caveats.map(caveatID) } satisfies Approval,
  );
  return withAnnotations(record, { [KEY_PREFIX + sha256Hex(text).slice(0, 12)]: text });
}

/** The evidence method of a criterion that the ledger decides. */
export const BY_LEDGER = "ledger";

/** The current criteria, each with the ledger's verdict or else the latest that a review gave. */
export function criteriaWithVerdicts(
  record: GoalRecord,
  ledger: LedgerView | undefined,
  isApproved = record.goal.status.outcome === "achieved",
): CriterionView[] {
  return criteriaItems(record).map((item): CriterionView => {
    if (item.evidenceMethod === BY_LEDGER && ledger?.total) {
      const ledgerProven = ledger.proven === ledger.total;
      const failing = ledger.items.some(({ latest, state }) => latest && state === "unproven");
      if (!ledgerProven && !failing) return { ...item, verdict: "unverified" };
      return { ...item, verdict: ledgerProven ? "pass" : "fail", basis: "executed" };
    }
    if (item.evidenceMethod === BY_APPROVAL && item.required) {
      return isApproved
        ? { ...item, verdict: "pass", basis: "approved" }
        : { ...item, verdict: "unverified" };
    }
    for (const attempt of record.attempts) {
      const entry = attempt.status.review.criteria.find(({ criterionID, criterionRevision, verdict }) =>
        criterionID === item.criterionID && criterionRevision === item.revision && verdict !== "unverified"
      );
      if (entry) {
        return { ...item, verdict: entry.verdict, basis: ledger?.reviewer ? "reviewed" : "asserted" };
      }
    }
    return { ...item, verdict: "unverified" };
  });
}
