// `goal checkpoint`, the low-level write.
import type {
  CheckpointInput,
  CriterionDraft,
  GoalAttempt,
  Plan,
  Review,
  ReviewFile,
} from "../../../gen/types.ts";
import type { Moment } from "../../system/clock.ts";
import { GoalError, problemsWhere, refuseAll, THE_GOAL } from "../../system/errors.ts";
import { kebabCase, oneLine, repeated, sortedBy, sortedSet, trim } from "../../system/text.ts";
import { approvalCriteria, BY_LEDGER } from "../format/approvals.ts";
import { type AttemptNotes, SUMMARY_CAVEAT } from "../format/continuation.ts";
import { type EvidenceFile, evidenceName } from "../format/evidence.ts";
import {
  activeAttempt,
  criteriaItems,
  findAttempt,
  goalID,
  type GoalRecord,
  withStatus,
} from "../format/record.ts";
import { addEvidence, annotate, attemptWithRoom, closeAttempt, openAttempt, setResult } from "./attempts.ts";
import { requireActive, requireOpen } from "./guards.ts";
import { replaceCriteria } from "./items.ts";
import { achieve, setState } from "./lifecycle.ts";

// Which of checkpoint's many flags go together. These rules need no record.

export function notesOf(input: CheckpointInput): AttemptNotes {
  const ids = (values: string[]) => values.length > 0 ? sortedSet(values) : undefined;
  return {
    stableDefect: input.stableDefect,
    hypothesis: input.hypothesis,
    subject: input.subject,
    affectedCriteria: ids(input.affectedCriteria),
    regressionRefs: ids(input.regressionRefs),
    priorAttemptID: input.priorAttempt,
    dominantFailure: input.dominantFailure,
    measurableDelta: input.measurableDelta,
    nextAction: input.nextAction,
    blocker: input.blocker,
    resumeCondition: input.resumeCondition,
  };
}

function hasAttemptFlag(input: CheckpointInput): boolean {
  const { attemptId, workType, planFile, resultFile, summary, subject, nextAction, reviewFile } = input;
  return [attemptId, workType, planFile, resultFile, summary, subject, nextAction, reviewFile].some(Boolean)
    || input.evidence.length > 0 || input.closeAttempt;
}

function hasNotes(input: CheckpointInput): boolean {
  return Object.values(notesOf(input)).some(Boolean);
}

/** Whether the call opens or updates an attempt, notes aside. */
function isAttemptWork(input: CheckpointInput): boolean {
  return hasAttemptFlag(input) || (!!input.planId && !input.planOnly);
}

export function checkFlags(input: CheckpointInput): void {
  const { summary, planId, planStrategy, planState, planRejectionReason, criteriaFile } = input;
  const changesPlan = planStrategy || planState || planRejectionReason;
  const other = isAttemptWork(input) || hasNotes(input) || changesPlan || input.outcome || input.execution;
  refuseAll(
    "usage",
    problemsWhere(
      ...Object.entries(notesOf(input)).map(([key, text]): [boolean, string] => [
        typeof text === "string" && text !== trim(text),
        `--${kebabCase(key).replace(/-i-d$/, "")} starts or ends with white space`,
      ]),
      [!other && !criteriaFile, "Nothing to do: give an attempt, plan or state flag, or --criteria-file"],
      [criteriaFile && (other || planId), "--criteria-file goes with no attempt, note, plan or state flag"],
      [input.planOnly && hasAttemptFlag(input), "--plan-only goes with no attempt flag"],
      [changesPlan && !planId, "--plan-strategy, --plan-state and --plan-rejection-reason need --plan-id"],
      [planStrategy && planState, "--plan-strategy creates a plan, so it cannot go with --plan-state"],
      [
        (planState === "rejected") !== !!planRejectionReason,
        "--plan-state rejected and --plan-rejection-reason need each other",
      ],
      [summary && !trim(summary), "--summary is blank"],
      [summary?.includes("\0"), "--summary holds a NUL character"],
      [summary && !(input.subject && input.nextAction), "--summary needs --subject and --next-action"],
      [
        summary && (input.planFile || input.resultFile),
        "--summary cannot go with --plan-file or --result-file",
      ],
      [input.closeAttempt !== !!input.reviewFile, "--close-attempt and --review-file need each other"],
    ),
    "Run `goal checkpoint --help`. For everyday progress, `goal note --message TEXT` is enough",
  );
}

/** The content of the files that the flags name. */
export interface CheckpointFiles {
  plan?: string;
  result?: string;
  evidence: EvidenceFile[];
  review?: ReviewFile;
  criteria?: CriterionDraft[];
}

/** Applies flags that `checkFlags` has accepted. */
export function checkpoint(
  record: GoalRecord,
  input: CheckpointInput,
  files: CheckpointFiles,
  moment: Moment,
): GoalRecord {
  requireOpen(record);
  if (files.criteria) {
    requirePausedForCriteria(record);
    return replaceCriteria(record, files.criteria);
  }
  if (input.outcome === "achieved") requireAssertable(record, input);

  // Copy the record, so that even a checkpoint that changes nothing is written as a new version.
  let next = changePlan(withStatus(record, {}), input);
  if (!isAttemptWork(input) && hasNotes(input) && !activeAttempt(record)) {
    throw new GoalError(
      "usage",
      "Cannot store the notes: no attempt is open",
      `Add --attempt-id ID to open one, or run \`goal pause ${THE_GOAL} --as blocked --reason TEXT\``,
    );
  }
  if (isAttemptWork(input) || hasNotes(input)) {
    requireActive(record);
    next = workOnAttempt(next, input, files, moment);
  }
  const attemptID = next.goal.status.activeAttemptID;
  if (files.review) next = closeAttempt(next, moment, sortedReview(files.review));
  return input.outcome === "achieved" ? achieve(next, attemptID) : setState(next, input);
}

function requirePausedForCriteria(record: GoalRecord): void {
  if (record.goal.status.execution === "paused") return;
  throw new GoalError(
    "invalid-transition",
    `Cannot replace the criteria of "${goalID(record)}": it is ${record.goal.status.execution}, not paused`,
    `Run \`goal pause ${THE_GOAL} --reason "Revising the criteria"\``,
  );
}

/** A review can mark a goal achieved only if the goal has no checks to run. */
function requireAssertable(record: GoalRecord, input: CheckpointInput): void {
  if (approvalCriteria(record).length > 0) {
    throw new GoalError(
      "approval-needed",
      `Cannot achieve "${goalID(record)}" with a review: a person must approve it`,
      `Run \`goal finish ${THE_GOAL}\`, which says what is missing`,
    );
  }
  const decidedByLedger = criteriaItems(record).some((item) =>
    item.required && item.evidenceMethod === BY_LEDGER
  );
  if (record.goal.spec.ledger || decidedByLedger) {
    throw new GoalError(
      "finish-required",
      `Cannot achieve "${goalID(record)}" with a review: only running its ledger's checks can`,
      `Run \`goal finish ${THE_GOAL}\``,
    );
  }
  refuseAll(
    "usage",
    problemsWhere([
      !input.closeAttempt,
      "--outcome achieved needs --close-attempt and an accepting --review-file",
    ]),
    `Or run \`goal finish ${THE_GOAL} --pass CRITERION --evidence FILE\``,
  );
}

function workOnAttempt(
  record: GoalRecord,
  input: CheckpointInput,
  files: CheckpointFiles,
  moment: Moment,
): GoalRecord {
  const active = activeAttempt(record);
  const name = input.attemptId ?? active?.metadata.name ?? moment.newAttemptID;
  if (findAttempt(record, name)?.status.state === "closed") {
    throw new GoalError(
      "attempt-closed",
      `Cannot change the attempt "${name}": it is closed`,
      `Open a new one with --prior-attempt ${name} in place of --attempt-id`,
    );
  }
  if (active) checkUpdate(active, name, input);
  const opened = active
    ? attemptWithRoom(record, files.evidence.length, moment)
    : openAttempt(
      record,
      { ...moment, newAttemptID: name },
      {
        workType: input.workType,
        planID: input.planId,
        plan: input.summary ? summaryPlan(record, input) : files.plan,
      },
    );
  const noted = addEvidence(annotate(opened, notesOf(input)), files.evidence);
  const result = input.summary ? summaryResult(input) : files.result;
  return result === undefined ? noted : setResult(noted, result);
}

function checkUpdate({ metadata, spec }: GoalAttempt, name: string, input: CheckpointInput): void {
  const open = `the open attempt "${metadata.name}"`;
  const newSubject = input.subject && input.subject !== spec.subject;
  refuseAll(
    "attempt-open",
    problemsWhere(
      [name !== metadata.name, `Cannot open "${name}" beside ${open}`],
      [input.planFile, `Cannot replace the plan of ${open}`],
      [input.workType && input.workType !== spec.workType, `Cannot change the work type of ${open}`],
    ),
    `Close it first with \`goal pause ${THE_GOAL} --reason TEXT\` and \`goal unpause ${THE_GOAL}\`, or with --close-attempt`,
  );
  refuseAll(
    "usage",
    problemsWhere([
      newSubject && !input.summary && !input.resultFile,
      `A new --subject outdates the result of ${open}`,
    ]),
    "Add --summary or --result-file",
  );
}

function summaryPlan(record: GoalRecord, { nextAction }: CheckpointInput): string {
  const criteria = criteriaItems(record).map((item) => `- ${item.criterionID}: ${oneLine(item.statement)}\n`);
  return `# Plan\n\n${oneLine(record.goal.spec.title)}\n\n## Criteria\n\n${
    criteria.join("") || "None yet.\n"
  }`
    + `\n## Next action\n\n${nextAction}\n`;
}

function summaryResult({ subject, summary = "", nextAction }: CheckpointInput): string {
  return `# Progress\n\nSubject: ${subject}\n\n## Summary\n\n${trim(summary)}\n\n${SUMMARY_CAVEAT}\n\n`
    + `## Next action\n\n${nextAction}\n`;
}

function sortedReview({ decision, criteria }: ReviewFile): Review {
  refuseAll(
    "invalid-input",
    repeated(criteria.map((entry) => entry.criterionID)).map((id) => `The review judges "${id}" twice`),
    "Keep one entry for each criterion",
  );
  // A review may cite evidence by the name that it had before it was imported.
  const stored = (ref: string) =>
    /^(plan|result)\.md$/.test(ref) ? ref : `evidence/${evidenceName(ref.replace(/^(\.\/)?evidence\//, ""))}`;
  return {
    decision,
    criteria: sortedBy(criteria, (entry) => entry.criterionID)
      .map((entry) => ({ ...entry, evidenceRefs: sortedSet(entry.evidenceRefs.map(stored)) })),
  };
}

/** Warnings for flags that name a criterion or plan which does not exist. They are stored, but are probably typos. */
export function danglingNotes(record: GoalRecord, input: CheckpointInput): string[] {
  const known = new Set(criteriaItems(record).map((item) => item.criterionID));
  const followed = record.attempts[0]?.spec.planID;
  const onlyNamesPlan = input.planId && !input.planStrategy && !input.planState;
  return [
    ...onlyNamesPlan && (input.planOnly || followed !== input.planId)
      ? [`--plan-id "${input.planId}" had no effect: only a new attempt takes a plan`]
      : [],
    ...input.priorAttempt && !findAttempt(record, input.priorAttempt)
      ? [`--prior-attempt "${input.priorAttempt}" is not an attempt of this goal`]
      : [],
    ...input.affectedCriteria.filter((id) => !known.has(id))
      .map((id) => `--affected-criteria "${id}" is not a criterion of this goal`),
  ];
}

export type PlanChange = Pick<
  CheckpointInput,
  "planId" | "planStrategy" | "planState" | "planRejectionReason"
>;

/** Creates the plan, ends it, or with `planId` alone checks that it exists. */
export function changePlan(record: GoalRecord, change: PlanChange): GoalRecord {
  const { planId: planID, planStrategy: strategy, planState: state, planRejectionReason } = change;
  if (!planID) return record;
  const plans = record.goal.status.plans ?? [];
  const known = plans.find((plan) => plan.planID === planID);
  const hint = `See the plans with \`goal show ${THE_GOAL}\``;
  if (strategy) {
    if (known) throw new GoalError("already-exists", `Cannot create the plan "${planID}": it exists`, hint);
    const earlier = plans.map((plan): Plan =>
      plan.state === "active" ? { ...plan, state: "superseded" } : plan
    );
    return withStatus(record, { plans: [...earlier, { planID, state: "active", strategy }] });
  }
  if (!known) throw new GoalError("not-found", `The goal has no plan "${planID}"`, hint);
  if (!state) return record;
  if (known.state !== "active") {
    throw new GoalError("invalid-transition", `Cannot end the plan "${planID}": it is ${known.state}`, hint);
  }
  return withStatus(record, {
    plans: [...plans.slice(0, -1), { ...known, state, rejectionReason: planRejectionReason }],
  });
}
