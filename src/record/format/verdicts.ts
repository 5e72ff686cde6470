import type { CriterionView, LedgerView } from "../../../gen/types.ts";
import { BY_APPROVAL } from "./approvals.ts";
import { criteriaItems, type GoalRecord } from "./record.ts";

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
