// The rule for "done".
import type { Round, Verdict } from "../../../gen/types.ts";
import { GoalError, problemsWhere, refuseAll, THE_GOAL } from "../base/errors.ts";
import { plural, sortedBy } from "../base/text.ts";
import { itemStatuses, type KeptRound } from "../ledger/observations.ts";
import { formatProof, type RoundResult, toRound } from "../ledger/round-file.ts";
import { NO_RESULT_DIGEST } from "../record/continuation.ts";
import { type EvidenceFile, ownEvidenceFile } from "../record/evidence.ts";
import { activeAttempt, criteriaItems, goalID, type GoalRecord, type Moment } from "../record/record.ts";
import { BY_LEDGER } from "../record/verdicts.ts";
import {
  addEvidence,
  attemptWithRoom,
  closeAttempt,
  type Opening,
  setResult,
} from "../transitions/attempts.ts";
import { requireUnpaused } from "../transitions/guards.ts";
import { achieve, wake } from "../transitions/lifecycle.ts";
import { type Assertions, criteriaObstacle, ledgerObstacle } from "./obstacles.ts";
import { requireSameGoal } from "./rounds.ts";

/** Refuses assertions that no round could make good, before any check is run. */
export function checkAssertions(record: GoalRecord, { pass, evidence }: Assertions): void {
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

const VALIDATION: Opening = {
  workType: "validation",
  plan: "# Plan\n\nCheck the goal against its definition of done.\n",
};

export interface Finishing {
  /** The record as it was when the checks started. */
  began: GoalRecord;
  /** Absent for a goal without a ledger. */
  round?: RoundResult;
  /** Every round that the home keeps, this one included. */
  rounds: readonly KeptRound[];
  assertions: Assertions;
  /** What other goals hold against this one. */
  held: readonly GoalError[];
}

/** Achieves the goal, or else changes nothing and says all that is missing. */
export function finish(
  record: GoalRecord,
  finishing: Finishing,
  moment: Moment,
): { record: GoalRecord; result: GoalError | undefined } {
  const { began, round, rounds, assertions, held } = finishing;
  checkAssertions(record, assertions);
  requireSameGoal(began, record);
  const idle: RoundResult = { startedAt: moment.now, tree: "", firstTree: "", checks: [], changedPaths: [] };
  const obstacles = [
    record.goal.spec.ledger && ledgerObstacle(record, rounds, round ?? idle, assertions),
    ...held,
    criteriaObstacle(record, assertions),
  ].filter((obstacle) => obstacle !== undefined);
  if (obstacles.length === 0) return { record: accept(wake(record), finishing, moment), result: undefined };

  const [{ code, hint }] = obstacles;
  const message = [`Cannot finish "${goalID(record)}"`, ...obstacles.map((obstacle) => obstacle.message)]
    .join("\n");
  return { record, result: new GoalError(code, message, hint) };
}

function proofFile(
  record: GoalRecord,
  round: RoundResult,
  { rounds, assertions }: Finishing,
  now: string,
): EvidenceFile {
  const failed = new Set(itemStatuses(record, rounds).filter((it) => it.failedIn).map(({ id }) => id));
  const { checks, ...rest } = toRound(goalID(record), round);
  const proof: Round = {
    ...rest,
    accepted: true,
    alreadyMet: assertions.alreadyMet || undefined,
    checks: checks.map((check) => ({ ...check, seenFailing: failed.has(check.id) || undefined })),
  };
  return ownEvidenceFile("round", record, now, formatProof(proof, record.goal.spec.ledger!));
}

function accept(record: GoalRecord, finishing: Finishing, moment: Moment): GoalRecord {
  const { round, assertions } = finishing;
  const proof = round ? [proofFile(record, round, finishing, moment.now)] : [];
  const files = [...assertions.evidence, ...proof];
  let next = addEvidence(attemptWithRoom(record, files.length, moment, VALIDATION), files);
  const attempt = activeAttempt(next)!;
  if (attempt.status.artifacts.resultDigest === NO_RESULT_DIGEST) {
    next = setResult(next, closingResult(round, assertions));
  }

  const refs = (cited: readonly EvidenceFile[]) => cited.map(({ name }) => `evidence/${name}`).sort();
  const criteria = sortedBy(criteriaItems(record), (item) => item.criterionID).map((item): Verdict => {
    const byLedger = round && item.evidenceMethod === BY_LEDGER;
    const evidenceRefs = refs(
      byLedger ? proof : assertions.pass.includes(item.criterionID) ? assertions.evidence : [],
    );
    const verdict = evidenceRefs.length > 0 ? "pass" : "unverified";
    return { criterionID: item.criterionID, criterionRevision: item.revision, verdict, evidenceRefs };
  });
  return achieve(closeAttempt(next, moment, { decision: "accept", criteria }), attempt.metadata.name);
}

function closingResult(round: RoundResult | undefined, { pass, alreadyMet }: Assertions): string {
  const sentences = problemsWhere(
    [round, `Finished with ${plural(round?.checks.length ?? 0, "check")} passing on one tree.`],
    [pass.length > 0, `Asserted by the caller: ${pass.join(", ")}.`],
    [alreadyMet, "The caller declared that the goal was already met."],
  );
  return `# Result\n\n${sentences.join(" ")}\n`;
}
