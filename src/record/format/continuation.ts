import type { Continuation, GoalAttempt } from "../../../gen/types.ts";
import { LIMITS } from "../../system/limits.ts";
import { headBytes, trim, withLf, withoutBom } from "../../system/text.ts";
import { ownEvidence, quotedNotes, readNote } from "./evidence.ts";
import { attemptPath } from "./layout.ts";
import { activeAttempt, findAttempt, type GoalRecord } from "./record.ts";

/** The attempt that holds the notes from which `migrate` made a goal. Its plan is their README. */
export const MIGRATION_ATTEMPT = "imported-unversioned";

function migratedReadmePath(record: GoalRecord): string | undefined {
  const attempt = record.goal.status.migration.sourceFormat && findAttempt(record, MIGRATION_ATTEMPT);
  return attempt ? attemptPath(attempt, "plan.md") : undefined;
}

/** What the goal is for. A migrated goal has no objective, which the Go implementation could not read, so its README stands in. */
export function objectiveOf(record: GoalRecord): string | undefined {
  const readme = record.texts.get(migratedReadmePath(record) ?? "");
  return record.goal.spec.objective ?? (readme && trim(withLf(withoutBom(readme))));
}

// What views say about a goal's progress: facts drawn from all its attempts, not only the open one.

export const NO_RESULT = "# Result\n\nNo result has been recorded.\n";
/** The digest of an empty result, as a constant so that no command hashes it at start-up. A test checks it. */
export const NO_RESULT_DIGEST = "sha256:e9224561ceb59fcac1c8a58791ab07bdda9594e0d06bb2f28a17e23a9449d682";
export const SUMMARY_CAVEAT = "This is a report of progress, not a verdict on any criterion.";

export type AttemptNotes = Pick<GoalAttempt["spec"], keyof GoalAttempt["spec"] & keyof Continuation>;

/** The notes that an attempt carries for whoever continues it, in stored order. */
export function attemptNotes({ spec }: GoalAttempt): AttemptNotes {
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
  };
}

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
    migratedReadmePath(record),
    ...quotedNotes(record).map((note) => note.path),
  ].filter((path) => path !== undefined);
}

/** The text of a result. If `--summary` wrote it, the summary without the boilerplate around it. */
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
    notes: quotedNotes(record).map((note) => readNote(note, record.texts.get(note.path) ?? "")),
    totalNotes: notes.length,
  };
}
