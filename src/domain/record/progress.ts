// What views say about a goal's progress: facts drawn from all its attempts, not only the open one.
import type { Continuation, CriterionView, GoalAttempt } from "../../../gen/types.ts";
import { LIMITS } from "../base/limits.ts";
import { headBytes, trim } from "../base/text.ts";
import { ownEvidence } from "./evidence.ts";
import { attemptPath } from "./layout.ts";
import { activeAttempt, criteriaItems, type GoalRecord } from "./record.ts";

export const NO_RESULT = "# Result\n\nNo result has been recorded.\n";
/** Written out so that no start pays for the hash. A test keeps the two in step. */
export const NO_RESULT_DIGEST = "sha256:e9224561ceb59fcac1c8a58791ab07bdda9594e0d06bb2f28a17e23a9449d682";
export const SUMMARY_CAVEAT = "This is a report of progress, not a verdict on any criterion.";

const NOTES_QUOTED = 5;

/** The notes that an attempt carries for whoever continues it, in stored order. */
export function attemptNotes({ spec }: GoalAttempt) {
  return {
    stableDefect: spec.stableDefect,
    hypothesis: spec.hypothesis,
    subject: spec.subject,
    affectedCriteria: spec.affectedCriteria,
    regressionRefs: spec.regressionRefs,
    priorAttemptID: spec.priorAttemptID,
    dominantFailure: spec.dominantFailure,
    measurableDelta: spec.measurableDelta,
    nextAction: spec.nextAction,
    blocker: spec.blocker,
    resumeCondition: spec.resumeCondition,
  } satisfies Partial<Continuation>;
}

export type AttemptNotes = Partial<ReturnType<typeof attemptNotes>>;

/** The open attempt if it passes `test`, or else the newest that does. */
function latest(record: GoalRecord, test: (attempt: GoalAttempt) => unknown): GoalAttempt | undefined {
  const active = activeAttempt(record);
  return active && test(active) ? active : record.attempts.find(test);
}

function summaryPath(record: GoalRecord): string | undefined {
  const attempt = latest(record, ({ status }) => status.artifacts.resultDigest !== NO_RESULT_DIGEST);
  return attempt && attemptPath(attempt, "result.md");
}

/** The artifacts that views quote, which a loaded record must hold in `texts`. */
export function quotedPaths(record: GoalRecord): string[] {
  const active = activeAttempt(record);
  return [
    active && attemptPath(active, "result.md"),
    summaryPath(record),
    ...ownEvidence(record, "note").slice(-NOTES_QUOTED).map((note) => note.path),
  ].filter((path) => path !== undefined);
}

/** A result's own words: for one that `--summary` wrote, only the summary. */
function gist(result: string): string {
  const caveat = result.lastIndexOf(`\n\n${SUMMARY_CAVEAT}\n`);
  const heading = "\n\n## Summary\n\n";
  const start = result.indexOf(heading);
  if (start >= 0 && caveat > start) return result.slice(start + heading.length, caveat);
  return trim(result.replace(/^# Result\r?\n/, ""));
}

export function continuation(record: GoalRecord): Continuation {
  const current = latest(record, () => true);
  const result = record.texts.get(summaryPath(record) ?? "");
  const notes = ownEvidence(record, "note");
  const obstacle = latest(record, ({ spec }) => spec.blocker);
  const isOpen = record.goal.status.outcome === "open";
  const resumed = obstacle?.status.state === "closed" && record.goal.status.execution === "active";
  return {
    attemptID: current?.metadata.name,
    summary: result && headBytes(gist(result), LIMITS.excerptBytes),
    ...current && attemptNotes(current),
    nextAction: isOpen ? latest(record, ({ spec }) => spec.nextAction)?.spec.nextAction : undefined,
    ...obstacle && isOpen
      && { blocker: obstacle.spec.blocker, resumeCondition: obstacle.spec.resumeCondition },
    blockerCleared: resumed || undefined,
    notes: notes.slice(-NOTES_QUOTED).map(({ at, path }) => (
      { at, path, text: headBytes(trim(record.texts.get(path) ?? ""), LIMITS.excerptBytes) }
    )),
    totalNotes: notes.length,
  };
}

/** The evidence method of a criterion that the ledger decides. */
export const BY_LEDGER = "ledger";

/** The current criteria, each with the ledger's verdict or else the latest that a review gave. */
export function criteriaWithVerdicts(record: GoalRecord, ledgerProven: boolean): CriterionView[] {
  const { spec, status } = record.goal;
  return criteriaItems(record).map((item): CriterionView => {
    if (item.evidenceMethod === BY_LEDGER && spec.ledger) {
      const failing = status.ledger?.some((entry) => entry.latest && !entry.proven);
      if (!ledgerProven && !failing) return { ...item, verdict: "unverified" };
      return { ...item, verdict: ledgerProven ? "pass" : "fail", basis: "executed" };
    }
    for (const attempt of record.attempts) {
      const entry = attempt.status.review.criteria.find(({ criterionID, criterionRevision, verdict }) =>
        criterionID === item.criterionID && criterionRevision === item.revision && verdict !== "unverified"
      );
      if (entry) return { ...item, verdict: entry.verdict, basis: "asserted" };
    }
    return { ...item, verdict: "unverified" };
  });
}
