// What can stand between a goal and "done". Each gives the refusal, or nothing.
import { GoalError, THE_GOAL } from "../base/errors.ts";
import { clip, listSome, oneLine, plural, trim } from "../base/text.ts";
import { itemStatuses, type KeptRound } from "../ledger/observations.ts";
import { workItems } from "../ledger/protection.ts";
import type { RoundResult } from "../ledger/round-file.ts";
import { nameItem, shortID } from "../ledger/terms.ts";
import type { EvidenceFile } from "../record/evidence.ts";
import { criteriaItems, type GoalRecord } from "../record/record.ts";
import { BY_LEDGER } from "../record/verdicts.ts";
import { isUntouched } from "./rounds.ts";

/** What the caller of `finish` asserts, beyond what the checks show. */
export interface Assertions {
  pass: readonly string[];
  evidence: readonly EvidenceFile[];
  alreadyMet: boolean;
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
      shortID(failed[0].id)
    }\` shows one check's output`,
  );
}

/** Whether passing checks would show nothing: none ever failed, and no file has changed since they were set. */
export function provesNothing(record: GoalRecord, rounds: readonly KeptRound[], tree: string): boolean {
  return isUntouched(record, rounds, tree) && !itemStatuses(record, rounds).some((entry) => entry.failedIn);
}

/** The required criteria that only a person's word can cover. */
export function proseCriteria(record: GoalRecord): string[] {
  return criteriaItems(record).filter((it) => it.required && it.evidenceMethod !== BY_LEDGER).map((it) =>
    it.criterionID
  );
}

export function reviewHint(record: GoalRecord): string {
  const passes = proseCriteria(record).map((id) => `--pass ${id}`).join(" ");
  return `Review the work, then run \`goal finish ${THE_GOAL} ${passes} --evidence FILE\``;
}

export function ledgerObstacle(
  record: GoalRecord,
  rounds: readonly KeptRound[],
  round: RoundResult,
  assertions: Assertions,
): GoalError | undefined {
  const failure = roundFailure(round);
  if (failure) return failure;
  const statuses = itemStatuses(record, rounds);
  const missed = record.goal.spec.ledger!.filter(({ id }, index) =>
    !round.checks.some((check) => check.id === id) || !statuses[index].proven
    || statuses[index].latest?.tree !== round.tree
  );
  if (missed.length > 0) {
    return new GoalError(
      "ledger-changed",
      `While the checks ran, these items were added or got another result: ${listSome(missed.map(nameItem))}`,
      `Run \`goal finish ${THE_GOAL}\` again`,
    );
  }
  if (assertions.alreadyMet) return undefined;
  if (workItems(record).length === 0 && proseCriteria(record).length === 0) {
    return new GoalError(
      "nothing-proved",
      "The ledger holds only protected paths, which say what must not change and not what must be done",
      `Run \`goal ledger add ${THE_GOAL} --item TEXT --verify COMMAND\``,
    );
  }
  if (!provesNothing(record, rounds, round.firstTree)) return undefined;
  return new GoalError(
    "nothing-proved",
    "Every check passes, but none was ever seen failing and no file has changed since the ledger began",
    `Do the work first. If none is needed, say so on the record: \`goal finish ${THE_GOAL} --already-met\``,
  );
}

export function criteriaObstacle(record: GoalRecord, assertions: Assertions): GoalError | undefined {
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
  const missing = new Set(proseCriteria(record).filter((id) => !assertions.pass.includes(id)));
  if (missing.size === 0) return undefined;
  return new GoalError(
    "criteria-unmet",
    required.filter((item) => missing.has(item.criterionID))
      .map((item) =>
        `The required criterion ${item.criterionID} has no pass: ${clip(oneLine(item.statement), 80)}`
      ).join("\n"),
    reviewHint(record),
  );
}
