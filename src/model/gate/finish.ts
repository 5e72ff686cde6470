// The rule for "done".
import type { Verdict } from "../../../gen/types.ts";
import type { GoalSummary } from "../backlog/summary.ts";
import { GoalError, problemsWhere, refuseAll, THE_GOAL } from "../base/errors.ts";
import { plural, sortedBy } from "../base/text.ts";
import type { RoundResult } from "../ledger/round-file.ts";
import { NO_RESULT_DIGEST } from "../record/continuation.ts";
import { ownEvidenceName } from "../record/evidence.ts";
import { activeAttempt, criteriaItems, goalID, type GoalRecord, type Moment } from "../record/record.ts";
import { BY_LEDGER } from "../record/verdicts.ts";
import { addEvidence, attemptWithRoom, closeAttempt, setResult } from "../transitions/attempts.ts";
import { requireUnpaused } from "../transitions/guards.ts";
import { achieve, wake } from "../transitions/lifecycle.ts";
import { type Claim, criteriaObstacle, ledgerObstacle, prerequisiteObstacle } from "./obstacles.ts";
import { addRound, recordRound, requireSameGoal, VALIDATION } from "./rounds.ts";

/** Refuses a claim that no round could make good, before any check is run. */
export function checkClaim(record: GoalRecord, { pass, evidence }: Claim): void {
  requireUnpaused(record);
  const criteria = new Map(criteriaItems(record).map((item) => [item.criterionID, item]));
  refuseAll("usage", [
    ...pass.flatMap((id) =>
      problemsWhere(
        [!criteria.has(id), `--pass "${id}" is not a criterion of this goal`],
        [
          criteria.get(id)?.evidenceMethod === BY_LEDGER,
          `--pass "${id}" is decided by the ledger's checks alone`,
        ],
      )
    ),
    ...problemsWhere([pass.length > 0 && evidence.length === 0, "--pass needs --evidence that shows it"]),
  ], `See the criteria with \`goal show ${THE_GOAL}\``);
}

export interface Finishing {
  /** The record as it was when the checks started. */
  began: GoalRecord;
  /** Absent for a goal without a ledger. */
  round?: RoundResult;
  claim: Claim;
  prerequisites: ReadonlyMap<string, GoalSummary>;
}

/** Achieves the goal, or else records the round and says all that is missing. */
export function finish(
  record: GoalRecord,
  { began, round, claim, prerequisites }: Finishing,
  moment: Moment,
): { record: GoalRecord; refusal?: GoalError } {
  checkClaim(record, claim);
  requireSameGoal(began, record);
  const idle: RoundResult = { startedAt: moment.now, tree: "", firstTree: "", checks: [], changedPaths: [] };
  const obstacles = [
    record.goal.spec.ledger && ledgerObstacle(record, began, round ?? idle, claim),
    prerequisiteObstacle(record, prerequisites),
    criteriaObstacle(record, claim),
  ].filter((obstacle) => obstacle !== undefined);
  if (obstacles.length === 0) return { record: accept(wake(record), began, round, claim, moment) };

  const [{ code, hint }] = obstacles;
  const message = [`Cannot finish "${goalID(record)}"`, ...obstacles.map((obstacle) => obstacle.message)]
    .join("\n");
  return {
    record: round ? recordRound(wake(record), began, round, moment) : record,
    refusal: new GoalError(code, message, hint),
  };
}

function accept(
  record: GoalRecord,
  began: GoalRecord,
  round: RoundResult | undefined,
  claim: Claim,
  moment: Moment,
): GoalRecord {
  let next = addEvidence(
    attemptWithRoom(record, claim.evidence.length + 1, moment, VALIDATION),
    claim.evidence,
  );
  if (round) {
    next = addRound(next, {
      began,
      round,
      flags: { accepted: true, alreadyMet: claim.alreadyMet || undefined },
    }, moment);
  }
  const attempt = activeAttempt(next)!;
  if (attempt.status.artifacts.resultDigest === NO_RESULT_DIGEST) {
    next = setResult(next, closingResult(round, claim));
  }

  const executed = [`evidence/${ownEvidenceName("round", record, moment.now)}`];
  const asserted = claim.evidence.map(({ name }) => `evidence/${name}`).sort();
  const criteria = sortedBy(criteriaItems(record), (item) => item.criterionID).map((item): Verdict => {
    const byLedger = round && item.evidenceMethod === BY_LEDGER;
    const evidenceRefs = byLedger ? executed : claim.pass.includes(item.criterionID) ? asserted : [];
    const verdict = evidenceRefs.length > 0 ? "pass" : "unverified";
    return { criterionID: item.criterionID, criterionRevision: item.revision, verdict, evidenceRefs };
  });
  return achieve(closeAttempt(next, moment, { decision: "accept", criteria }), attempt.metadata.name);
}

function closingResult(round: RoundResult | undefined, { pass, alreadyMet }: Claim): string {
  const sentences = problemsWhere(
    [round, `Finished with ${plural(round?.checks.length ?? 0, "check")} passing on one tree.`],
    [pass.length > 0, `Asserted by the caller: ${pass.join(", ")}.`],
    [alreadyMet, "The caller declared that the goal was already met."],
  );
  return `# Result\n\n${sentences.join(" ")}\n`;
}
