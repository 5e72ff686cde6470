import type { CriterionDraft, GoalCriteria } from "../../../gen/types.ts";
import { withLedgerCriterion } from "../gate/items.ts";
import { criteriaItems, type GoalRecord } from "../record/record.ts";
import { replaceCriteria } from "../transitions/criteria.ts";
import { type Sides, withinLimit } from "./sides.ts";
import { canonical, same, union } from "./values.ts";

const MOST_CRITERIA = 256;

const idOf = (criterion: CriterionDraft) => criterion.criterionID;
const meaning = ({ criterionID, required, statement, evidenceMethod }: CriterionDraft) =>
  canonical([criterionID, required, statement, evidenceMethod]);

function describe(record: GoalRecord): string {
  const items = criteriaItems(record).map((item) => `${item.criterionID} "${item.statement}"`);
  return `revision ${record.snapshots.length}, with ${items.join(", ") || "no criteria"}`;
}

/** The required criteria of `side` that `criteria` lacks. They count only if that side has a ledger. */
function broken(side: GoalRecord, criteria: readonly CriterionDraft[]): CriterionDraft[] {
  const present = new Set(criteria.map(meaning));
  return side.goal.spec.ledger
    ? criteriaItems(side).filter((item) => item.required && !present.has(meaning(item)))
    : [];
}

/**
 * The longer history of the criteria. Attempts are bound to revisions by number and digest, so two different
 * revisions with one number are a conflict. The winner's stay, and one more revision adds the loser's new criteria.
 */
export function mergeCriteria(sides: Sides): readonly GoalCriteria[] {
  const { first, second } = sides;
  const rival = first.snapshots.some(({ spec }, index) =>
    index < second.snapshots.length && !same(spec, second.snapshots[index].spec)
  );
  const snapshots = rival
    ? first.snapshots
    : [...first.snapshots, ...second.snapshots.slice(first.snapshots.length)];
  const current = criteriaItems({ snapshots });
  const restored = broken(first, current);
  if (rival || restored.length > 0 || broken(second, current).length > 0) {
    sides.conflict("criteria", describe(first), describe(second));
  }

  const known = new Set(snapshots.flatMap(({ spec }) => spec.items ?? []).map(idOf));
  const added = criteriaItems(second).filter((item) => !known.has(idOf(item)));
  const joined = withinLimit(sides, "criteria", [...union(restored, current, idOf), ...added], MOST_CRITERIA);
  const wanted = first.goal.spec.ledger || second.goal.spec.ledger ? withLedgerCriterion(joined) : joined;
  return same(wanted, current) ? snapshots : replaceCriteria({ ...first, snapshots }, wanted).snapshots;
}
