import { GoalError, THE_GOAL } from "../base/errors.ts";
import { regressions } from "../ledger/terms.ts";
import { goalID, type GoalRecord, isSameGoal } from "../record/record.ts";

/** No lock is held while checks run, so the goal that is finished must still be the one whose checks were run. */
export function requireSameGoal(began: GoalRecord, record: GoalRecord): void {
  const replaced = !isSameGoal(began.goal, record.goal);
  const lost = began.witness ? regressions(began.witness.terms, record) : [];
  if (!replaced && lost.length === 0) return;
  throw new GoalError(
    "ledger-regressed",
    `While the checks ran, ${replaced ? `"${goalID(record)}" was replaced` : lost.join("; ")}`,
    `Look at it with \`goal show ${THE_GOAL}\``,
  );
}
