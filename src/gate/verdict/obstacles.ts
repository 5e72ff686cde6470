// What can stand between a goal and "done". Each gives the refusal, or nothing.
import type { CheckRun, Finding, GoalType } from "../../../gen/types.ts";
import { BY_APPROVAL, BY_LEDGER } from "../../record/format/approvals.ts";
import type { EvidenceFile } from "../../record/format/evidence.ts";
import { criteriaItems, goalID, type GoalRecord } from "../../record/format/record.ts";
import { type RoundResult, testWords } from "../../record/format/round.ts";
import { isProtection, nameItem, shortID } from "../../record/format/terms.ts";
import { GoalError, THE_GOAL } from "../../system/errors.ts";
import { excerpt, quotedOutput } from "../../system/excerpt.ts";
import { clip, listSome, oneLine, plural } from "../../system/text.ts";

/** What the caller of `finish` asserts, beyond what the checks show. */
export interface Assertions {
  pass: readonly string[];
  evidence: readonly EvidenceFile[];
  /** A model's acceptance of the work, which settles the prose criteria. */
  review?: { reviewer: string; text: string };
}

/** How much of the checks' output one answer quotes in all, and for how many of them. */
const QUOTED_BYTES = 4000;
const MOST_QUOTED = 4;
const MOST_NAMED = 8;

/** How many bytes of output to quote for each of `count` failures, by its position. */
export function quotaOf(position: number, count: number): number {
  return position < MOST_QUOTED ? Math.floor(QUOTED_BYTES / Math.min(count, MOST_QUOTED)) : 0;
}

/** The checks that did not pass, each distinct command once. */
function distinctFailures(checks: readonly CheckRun[]): CheckRun[] {
  const seen = new Set<string>();
  return checks.filter(({ result, verify }) => result !== "pass" && !seen.has(verify) && seen.add(verify));
}

/** The checks with as much output as an agent can afford: none for a pass, and a share for the first failures. */
export function withExcerpts(checks: readonly CheckRun[]): CheckRun[] {
  const failed = distinctFailures(checks);
  return checks.map((check) => ({
    ...check,
    output: failed.includes(check)
      ? excerpt(check.output, quotaOf(failed.indexOf(check), failed.length))
      : "",
  }));
}

function listed<T>(failures: readonly T[], describe: (it: T) => [title: string, output?: string]): string[] {
  const lines = failures.slice(0, MOST_NAMED).flatMap((failure, position) => {
    const [title, output = ""] = describe(failure);
    return [clip(title, 720), quotedOutput(output, quotaOf(position, failures.length))].filter(Boolean);
  });
  return failures.length > MOST_NAMED ? [...lines, `and ${failures.length - MOST_NAMED} more`] : lines;
}

/** The refusal for a round in which a check failed or the tree kept changing. */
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
  const failed = distinctFailures(checks);
  if (failed.length === 0) return undefined;
  const count = checks.filter(({ result }) => result !== "pass").length;
  const lines = listed(failed, (check) => [
    `${check.result}: ${nameItem(check)}${check.tests ? `: ${testWords(check.tests)}` : ""}`,
    check.output,
  ]);
  return new GoalError(
    "checks-failed",
    [`${count} of ${plural(checks.length, "check")} did not pass`, ...lines].join("\n"),
    failed.some(isProtection)
      ? `Put the protected files back with \`goal restore ${THE_GOAL}\``
      : `Fix the work and try again. \`goal log ${THE_GOAL} --item ${
        shortID(failed[0].id)
      }\` shows more output. If the check itself is wrong, see \`goal supersede --help\``,
  );
}

const DESPITE = `\`goal finish ${THE_GOAL} --despite REASON\``;
const RESTORE = `Put the tests back with \`goal restore ${THE_GOAL}\`, and fix the code.`;

/** What else is known of refused work, which decides the way out that is offered. */
export interface Circumstances {
  /** A type under which it would have passed. */
  passingType?: GoalType;
  isWorthRestoring: boolean;
}

function remedyFor({ kind, silences }: Finding, { passingType, isWorthRestoring }: Circumstances): string {
  if (kind === "replay-failed") {
    return `Make the check need only the project's files, or set \`replay: false\` in goal.config.yaml for later goals. ${DESPITE} records a caveat`;
  }
  const retype = passingType
    && `A goal of the type ${passingType} would pass: \`goal supersede ${THE_GOAL} --type ${passingType} --reason TEXT\` records that, as a caveat`;
  if (kind === "nothing-proved") {
    const accept = `If none can show it, \`goal finish ${THE_GOAL} --already-met\` records that, as a caveat`;
    return `Do the work, with a test that fails without it. ${retype ?? accept}`;
  }
  const repair = isWorthRestoring
    ? RESTORE
    : "Undo what keeps these tests from running as they were, and make them pass.";
  return `${repair} ${
    retype
      ?? `If ${
        silences ? "a person agrees that " : ""
      }they had to change, ${DESPITE} records why, as a caveat`
  }`;
}

/** The refusal for checks that pass, but do not prove the work. `findings` is not empty. */
export function findingsRefusal(findings: readonly Finding[], circumstances: Circumstances): GoalError {
  const lines = listed(findings, ({ detail, failure }) => [detail, failure]);
  return new GoalError(findings[0].kind, lines.join("\n"), remedyFor(findings[0], circumstances));
}

/** All that is missing, as one refusal with the first one's code and hint. */
export function cannotFinish(
  record: GoalRecord,
  found: readonly (GoalError | undefined)[],
): GoalError | undefined {
  const obstacles = found.filter((obstacle) => obstacle !== undefined);
  if (obstacles.length === 0) return undefined;
  const lines = [`Cannot finish "${goalID(record)}"`, ...obstacles.map(({ message }) => message)];
  return new GoalError(obstacles[0].code, lines.join("\n"), obstacles[0].hint);
}

/** The required criteria that a review or an assertion must cover. */
export function proseCriteria(record: GoalRecord): string[] {
  return criteriaItems(record).filter((it) =>
    it.required && ![BY_LEDGER, BY_APPROVAL].includes(it.evidenceMethod)
  ).map((it) => it.criterionID);
}

function reviewHint(record: GoalRecord): string {
  const passes = proseCriteria(record).map((id) => `--pass ${id}`).join(" ");
  return `Review the work, then run \`goal finish ${THE_GOAL} ${passes} --evidence FILE\``;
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
  if (missing.size === 0 || assertions.review) return undefined;
  return new GoalError(
    "criteria-unmet",
    required.filter((item) => missing.has(item.criterionID))
      .map((item) =>
        `The required criterion ${item.criterionID} has no pass: ${clip(oneLine(item.statement), 80)}`
      ).join("\n"),
    reviewHint(record),
  );
}
