import type { ItemStatus, Round } from "../../../gen/types.ts";
import { GoalError, THE_GOAL } from "../base/errors.ts";
import { instantKey } from "../base/time.ts";
import { formatRound, type RoundResult } from "../ledger/round-file.ts";
import { regressions } from "../ledger/terms.ts";
import { ownEvidenceName } from "../record/evidence.ts";
import { attemptPath } from "../record/layout.ts";
import { activeAttempt, goalID, type GoalRecord, type Moment, withStatus } from "../record/record.ts";
import { addEvidence, attemptWithRoom, closeAttempt, type Opening } from "../transitions/attempts.ts";

export const VALIDATION: Opening = {
  workType: "validation",
  plan: "# Plan\n\nCheck the goal against its definition of done.\n",
};

/** No lock is held while checks run, so the goal that records a round must still be the one that began it. */
export function requireSameGoal(began: GoalRecord, record: GoalRecord): void {
  const replaced = began.goal.metadata.creationTimestamp !== record.goal.metadata.creationTimestamp;
  const lost = began.witness ? regressions(began.witness.terms, record) : [];
  if (!replaced && lost.length === 0) return;
  throw new GoalError(
    "ledger-regressed",
    `While the checks ran, ${replaced ? `"${goalID(record)}" was replaced` : lost.join("; ")}`,
    `Look at it with \`goal show ${THE_GOAL}\``,
  );
}

/** Whether nothing but the checks themselves has changed a file since the ledger began. */
export function isUntouched({ goal: { status } }: GoalRecord, tree: string): boolean {
  return tree === status.baselineTree || tree === status.settledTree;
}

/** Each item's status after a round. A result from a round that started later stands. */
export function statusesAfter(
  began: GoalRecord,
  record: GoalRecord,
  round: RoundResult,
  evidence: string,
): ItemStatus[] {
  const results = new Map(round.checks.map(({ id, result }) => [id, result]));
  const { startedAt, tree } = round;
  return record.goal.status.ledger!.map((entry, index) => {
    const result = results.get(entry.id);
    if (!result) return entry;
    // A timeout or a missing program is not counted: a caller can cause either without any fault in the work.
    const failedIn = entry.failedIn ?? (result === "fail" ? evidence : undefined);
    // Only a result that arrived during this round can outrank it, so that a wrong clock blocks nothing.
    const overtaken = entry.latest
      && entry.latest.evidence !== began.goal.status.ledger?.[index]?.latest?.evidence
      && instantKey(entry.latest.startedAt) > instantKey(startedAt);
    if (overtaken) return { ...entry, failedIn };
    const proven = result === "pass" && round.changedPaths.length === 0;
    return { id: entry.id, proven, latest: { result, startedAt, tree, evidence }, failedIn };
  });
}

/** Adds a round to the open attempt, which must have room, and marks the items. */
export function addRound(
  record: GoalRecord,
  { began, round, flags }: {
    began: GoalRecord;
    round: RoundResult;
    flags?: Pick<Round, "accepted" | "alreadyMet">;
  },
  { now }: Moment,
): GoalRecord {
  const name = ownEvidenceName("round", record, now);
  const text = formatRound({
    goalID: goalID(record),
    startedAt: round.startedAt,
    tree: round.tree,
    unstable: round.changedPaths.length > 0 || undefined,
    ...flags,
    checks: round.checks.map(({ id, result }) => ({ id, result })),
  }, round);
  const path = attemptPath(activeAttempt(record)!, `evidence/${name}`);
  const settled = round.tree !== round.firstTree && isUntouched(record, round.firstTree);
  return withStatus(addEvidence(record, [{ name, text }]), {
    ledger: statusesAfter(began, record, round, path),
    settledTree: settled ? round.tree : record.goal.status.settledTree,
  });
}

/** Records a round in the open attempt, or in a new one that is closed at once. */
export function recordRound(
  record: GoalRecord,
  began: GoalRecord,
  round: RoundResult,
  moment: Moment,
): GoalRecord {
  requireSameGoal(began, record);
  const recorded = addRound(attemptWithRoom(record, 1, moment, VALIDATION), { began, round }, moment);
  return activeAttempt(record) ? recorded : closeAttempt(recorded, moment);
}
