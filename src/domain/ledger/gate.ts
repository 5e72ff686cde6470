// The rule for "done".
import type { Verdict } from "../../../gen/types.ts";
import { GoalError, problemsWhere, refuseAll, THE_GOAL } from "../base/errors.ts";
import { clip, listSome, oneLine, plural, shellWord, sortedBy, trim } from "../base/text.ts";
import type { GoalSummary } from "../catalog/summary.ts";
import { type EvidenceFile, ownEvidenceName } from "../record/evidence.ts";
import { BY_LEDGER, NO_RESULT_DIGEST } from "../record/progress.ts";
import { activeAttempt, criteriaItems, goalID, type GoalRecord, type Moment } from "../record/record.ts";
import { addEvidence, attemptWithRoom, closeAttempt, setResult } from "../transitions/attempts.ts";
import { requireUnpaused } from "../transitions/guards.ts";
import { achieve, wake } from "../transitions/lifecycle.ts";
import type { RoundResult } from "./round-file.ts";
import { addRound, isUntouched, recordRound, requireSameGoal, statusesAfter, VALIDATION } from "./rounds.ts";
import { nameItem } from "./terms.ts";

/** What the caller of `finish` claims, beyond what the checks show. */
export interface Claim {
  pass: readonly string[];
  evidence: readonly EvidenceFile[];
  alreadyMet: boolean;
}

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

/** Why a round proves less than all that it ran. */
export function roundFailure(
  { checks, changedPaths }: Pick<RoundResult, "checks" | "changedPaths">,
): GoalError | undefined {
  if (changedPaths.length > 0) {
    return new GoalError(
      "tree-unstable",
      `Nothing is proven: the tree changed during the checks, twice: ${listSome(changedPaths)}`,
      "Add what the checks write to .gitignore, or have them write elsewhere",
    );
  }
  const failed = checks.filter((check) => check.result !== "pass");
  if (failed.length === 0) return undefined;
  const lines = failed.slice(0, 10).flatMap((check) => [
    `${check.result}: ${nameItem(check)}`,
    ...trim(check.output).split("\n").filter(Boolean).slice(-3).map((line) => `| ${clip(line, 160)}`),
  ]);
  return new GoalError(
    "checks-failed",
    [`${failed.length} of ${plural(checks.length, "check")} did not pass`, ...lines].join("\n"),
    `Fix the work and try again. \`goal verify ${THE_GOAL} --item ${
      failed[0].id.slice(0, 8)
    }\` shows one check's output`,
  );
}

/** Whether passing checks would show nothing: none ever failed, and no file has changed since they were set. */
export function provesNothing(record: GoalRecord, tree: string): boolean {
  return isUntouched(record, tree) && !record.goal.status.ledger?.some((entry) => entry.failedIn);
}

/** The required criteria that only a person's word can cover. */
export function proseCriteria(record: GoalRecord): string[] {
  return criteriaItems(record).filter((it) => it.required && it.evidenceMethod !== BY_LEDGER).map((it) =>
    it.criterionID
  );
}

function ledgerObstacle(
  record: GoalRecord,
  began: GoalRecord,
  round: RoundResult,
  claim: Claim,
): GoalError | undefined {
  const failure = roundFailure(round);
  if (failure) return failure;
  const statuses = statusesAfter(began, record, round, "");
  const missed = record.goal.spec.ledger!.filter((_, index) =>
    index >= round.checks.length || !statuses[index].proven || statuses[index].latest?.tree !== round.tree
  );
  if (missed.length > 0) {
    return new GoalError(
      "ledger-changed",
      `While the checks ran, these items were added or got another result: ${listSome(missed.map(nameItem))}`,
      `Run \`goal finish ${THE_GOAL}\` again`,
    );
  }
  if (claim.alreadyMet || !provesNothing(record, round.firstTree)) return undefined;
  return new GoalError(
    "nothing-proved",
    "Every check passes, but none was ever seen failing and no file has changed since the ledger began",
    `Do the work first. If none is needed, say so on the record: \`goal finish ${THE_GOAL} --already-met\``,
  );
}

function criteriaObstacle(record: GoalRecord, claim: Claim): GoalError | undefined {
  const required = criteriaItems(record).filter((item) => item.required);
  if (
    !record.goal.spec.ledger
    && (required.length === 0 || required.some((it) => it.evidenceMethod === BY_LEDGER))
  ) {
    return new GoalError(
      "criteria-unmet",
      "The ledger is empty, so nothing says what done means",
      `Run \`goal ledger add ${THE_GOAL} --item TEXT --verify COMMAND\``,
    );
  }
  const missing = new Set(proseCriteria(record).filter((id) => !claim.pass.includes(id)));
  if (missing.size === 0) return undefined;
  const flags = proseCriteria(record).map((id) => `--pass ${shellWord(id)}`).join(" ");
  return new GoalError(
    "criteria-unmet",
    required.filter((item) => missing.has(item.criterionID))
      .map((item) =>
        `The required criterion ${item.criterionID} has no pass: ${clip(oneLine(item.statement), 80)}`
      ).join("\n"),
    `Review it, then run \`goal finish ${THE_GOAL} ${flags} --evidence FILE\``,
  );
}

export function prerequisiteObstacle(
  record: GoalRecord,
  catalog: ReadonlyMap<string, GoalSummary>,
): GoalError | undefined {
  const unmet = (record.goal.spec.relationships.dependsOnGoalRefs ?? [])
    .filter(({ name }) => catalog.get(name)?.outcome !== "achieved");
  if (unmet.length === 0) return undefined;
  return new GoalError(
    "prerequisites-unmet",
    unmet.map(({ name }) =>
      `The prerequisite "${name}" is ${catalog.get(name)?.outcome ?? "missing or broken"}`
    ).join("\n"),
    "Achieve it first. `goal graph` shows what waits on what",
  );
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
