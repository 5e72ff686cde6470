// The rule for "done".
import type { Caveat, Round, Verdict } from "../../../gen/types.ts";
import { BY_APPROVAL, BY_LEDGER } from "../../record/format/approvals.ts";
import { assertedCaveats, droppedCaveats } from "../../record/format/caveats.ts";
import { NO_RESULT_DIGEST } from "../../record/format/continuation.ts";
import { type EvidenceFile, ownEvidenceFile } from "../../record/format/evidence.ts";
import {
  activeAttempt,
  criteriaItems,
  goalID,
  type GoalRecord,
  isSameGoal,
  withStatus,
} from "../../record/format/record.ts";
import { formatProof, type Proof, type RoundResult, toRound, withProof } from "../../record/format/round.ts";
import { nameItem, regressions } from "../../record/format/terms.ts";
import {
  addEvidence,
  attemptWithRoom,
  closeAttempt,
  type Opening,
  setResult,
} from "../../record/transitions/attempts.ts";
import { requireUnpaused } from "../../record/transitions/guards.ts";
import { achieve, wake } from "../../record/transitions/lifecycle.ts";
import type { Moment } from "../../system/clock.ts";
import { GoalError, problemsWhere, refuseAll, THE_GOAL } from "../../system/errors.ts";
import { listSome, plural, sortedBy, trim, withoutBom } from "../../system/text.ts";
import { type Assertions, cannotFinish, criteriaObstacle, proseCriteria } from "./obstacles.ts";

const isEmpty = ({ text, fenced }: EvidenceFile): boolean =>
  !trim(withoutBom(fenced ? text.replace(/^`+\n|`+\n$/g, "") : text));

/** Refuses an invalid --pass or --evidence, before any check is run. */
export function checkAssertions(record: GoalRecord, { pass, evidence }: Assertions): void {
  requireUnpaused(record);
  const criteria = new Map(criteriaItems(record).map((item) => [item.criterionID, item]));
  if (pass.some((id) => criteria.get(id)?.evidenceMethod === BY_APPROVAL)) {
    throw new GoalError(
      "approval-needed",
      "--pass cannot stand in for a person's approval",
      `Ask a person to run \`goal approve ${THE_GOAL}\` in their own terminal`,
    );
  }
  refuseAll(
    "invalid-input",
    evidence.filter(isEmpty).map(({ name }) => `The evidence "${name}" is empty`),
    "Give a file that says what was checked, and what was found",
  );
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
  proven?: { round: RoundResult; proof: Proof; caveats: Caveat[] };
  /** The items that have ever failed. */
  failed: ReadonlySet<string>;
  assertions: Assertions;
}

/** Achieves a goal that has passed the gate, unless its terms have changed since. */
export function finish(record: GoalRecord, finishing: Finishing, moment: Moment): GoalRecord {
  const { began, proven, assertions } = finishing;
  checkAssertions(record, assertions);
  requireSameGoal(began, record);
  const checked = new Set(proven?.round.checks.map(({ id }) => id));
  const missed = (record.goal.spec.ledger ?? []).filter(({ id }) => !checked.has(id));
  const refusal = cannotFinish(record, [
    missed.length === 0 ? undefined : new GoalError(
      "ledger-changed",
      `While the checks ran, these items were added: ${listSome(missed.map(nameItem))}`,
      `Run \`goal finish ${THE_GOAL}\` again`,
    ),
    criteriaObstacle(record, assertions),
  ]);
  if (refusal) throw refusal;
  return accept(wake(record), finishing, moment);
}

const MOST_CAVEATS = 256;

function proofOf(record: GoalRecord, { proven, failed, assertions }: Finishing, caveats?: Caveat[]): Round {
  const { checks, ...round } = withProof(toRound(goalID(record), proven!.round), proven!.proof);
  const byID = new Map(checks.map((check) => [check.id, check]));
  return {
    ...round,
    accepted: true,
    alreadyMet: caveats?.some(({ kind }) => kind === "already-met") || undefined,
    reviewer: assertions.review?.reviewer,
    caveats,
    checks: record.goal.spec.ledger!.map(({ id }) => (
      { role: "guard", ...byID.get(id)!, result: "pass", seenFailing: failed.has(id) || undefined }
    )),
  };
}

function accept(record: GoalRecord, finishing: Finishing, moment: Moment): GoalRecord {
  const { proven, assertions: { pass, evidence, review } } = finishing;
  const { ledger } = record.goal.spec;
  const found = [...proven?.caveats ?? [], ...assertedCaveats(record, pass), ...droppedCaveats(record)];
  const caveats = ledger && found.length > 0 ? found.slice(0, MOST_CAVEATS) : undefined;
  const proof = ledger
    ? [ownEvidenceFile("round", record, moment.now, formatProof(proofOf(record, finishing, caveats), ledger))]
    : [];
  const reviews = review
    ? [{ name: "model-review.md", text: `# Review by ${review.reviewer}\n\n${review.text}\n` }]
    : [];
  const files = [...evidence, ...reviews, ...proof];
  let next = addEvidence(attemptWithRoom(record, files.length, moment, VALIDATION), files);
  const attempt = activeAttempt(next)!;
  if (attempt.status.artifacts.resultDigest === NO_RESULT_DIGEST) {
    next = setResult(next, closingResult(record, finishing.assertions));
  }

  const refs = (cited: readonly EvidenceFile[]) => cited.map(({ name }) => `evidence/${name}`).sort();
  const criteria = sortedBy(criteriaItems(record), (item) => item.criterionID).map((item): Verdict => {
    const { criterionID, evidenceMethod, required } = item;
    const evidenceRefs = required && evidenceMethod === BY_APPROVAL ? ["result.md"] : refs(
      evidenceMethod === BY_LEDGER
        ? proof
        : pass.includes(criterionID)
        ? evidence
        : proseCriteria(record).includes(criterionID)
        ? reviews
        : [],
    );
    const verdict = evidenceRefs.length > 0 ? "pass" : "unverified";
    return { criterionID, criterionRevision: item.revision, verdict, evidenceRefs };
  });
  const closed = closeAttempt(next, moment, { decision: "accept", criteria });
  return withStatus(achieve(closed, attempt.metadata.name), { caveats });
}

function closingResult({ goal: { spec: { ledger } } }: GoalRecord, { pass, review }: Assertions): string {
  const sentences = problemsWhere(
    [ledger, `Finished with ${plural(ledger?.length ?? 0, "check")} passing on one tree.`],
    [pass.length > 0, `Asserted by the caller: ${pass.join(", ")}.`],
    [review, `Accepted in a model's review, by ${review?.reviewer}.`],
  );
  return `# Result\n\n${sentences.join(" ") || "Approved by a person."}\n`;
}

/** No lock is held while checks run, so the goal that is finished must still be the one whose checks were run. */
function requireSameGoal(began: GoalRecord, record: GoalRecord): void {
  const replaced = !isSameGoal(began.goal, record.goal);
  const lost = began.witness ? regressions(began.witness.terms, record) : [];
  if (!replaced && lost.length === 0) return;
  throw new GoalError(
    "ledger-regressed",
    `While the checks ran, ${replaced ? `"${goalID(record)}" was replaced` : lost.join("; ")}`,
    `Look at it with \`goal show ${THE_GOAL}\``,
  );
}
