import type { Execution, Outcome } from "../../../gen/types.ts";
import type { Moment } from "../../system/clock.ts";
import { refuseAll, THE_GOAL } from "../../system/errors.ts";
import { nonBlank } from "../../system/formats/validate.ts";
import type { AttemptNotes } from "../format/continuation.ts";
import { type NoteDraft, noteFile } from "../format/evidence.ts";
import { acceptanceProblems } from "../format/integrity.ts";
import { findAttempt, goalID, type GoalRecord, withStatus } from "../format/record.ts";
import { addEvidence, annotate, attemptWithRoom, closeAttempt } from "./attempts.ts";
import { requireActive, requireNoOpenAttempt, requireOpen, requireUnpaused } from "./guards.ts";

/** Moves to a state. A closed goal is always paused, and only an active goal may hold an open attempt. */
export function setState(
  record: GoalRecord,
  state: { outcome?: Outcome; execution?: Execution },
): GoalRecord {
  const { status } = record.goal;
  const outcome = state.outcome ?? status.outcome;
  const execution = outcome === "open" ? state.execution ?? status.execution : "paused";
  if (outcome === status.outcome && execution === status.execution) return record;
  requireNoOpenAttempt(record, `make "${goalID(record)}" ${outcome === "open" ? execution : outcome}`);
  return withStatus(record, { outcome, execution, lifecycleGeneration: status.lifecycleGeneration + 1 });
}

export function achieve(record: GoalRecord, attemptID: string): GoalRecord {
  const attempt = findAttempt(record, attemptID)!;
  refuseAll(
    "criteria-unmet",
    [...acceptanceProblems(record, attempt)].map((cause) => `Cannot achieve "${goalID(record)}": ${cause}`),
    `See the criteria with \`goal show ${THE_GOAL}\``,
  );
  return withStatus(setState(record, { outcome: "achieved" }), {
    acceptedAttemptID: attemptID,
    acceptedResultDigest: attempt.status.artifacts.resultDigest,
  });
}

/** Makes a waiting or blocked goal active again. A paused goal is refused. */
export function wake(record: GoalRecord): GoalRecord {
  requireUnpaused(record);
  return setState(record, { execution: "active" });
}

function appendNote(record: GoalRecord, draft: NoteDraft, notes: AttemptNotes, moment: Moment): GoalRecord {
  const note = noteFile(record, draft, moment.now);
  return annotate(addEvidence(attemptWithRoom(record, 1, moment), [note]), notes);
}

export function note(
  record: GoalRecord,
  input: NoteDraft & { nextAction?: string },
  moment: Moment,
): GoalRecord {
  requireActive(record);
  const nextAction = input.nextAction && nonBlank(input.nextAction, "--next-action");
  return appendNote(
    record,
    { ...input, message: nonBlank(input.message, "The note") },
    { nextAction },
    moment,
  );
}

export interface Suspension {
  as: Exclude<Execution, "active">;
  reason: string;
  until?: string;
  author?: string;
}

/** Stops work. The reason is also kept as a note, so that the next blocker does not erase it. */
export function suspend(record: GoalRecord, input: Suspension, moment: Moment): GoalRecord {
  (input.as === "paused" ? requireOpen : requireUnpaused)(record);
  const blocker = nonBlank(input.reason, "--reason");
  const resumeCondition = input.until && nonBlank(input.until, "--until");
  const label = input.as[0].toUpperCase() + input.as.slice(1);
  const text = `${label}: ${blocker}${resumeCondition ? `\n\nUntil: ${resumeCondition}` : ""}`;
  const noted = appendNote(
    record,
    { message: text, author: input.author },
    { blocker, resumeCondition },
    moment,
  );
  // Even a repeat is a new lifecycle generation, so that a run cannot mistake it for its own stall.
  return withStatus(closeAttempt(noted, moment), {
    execution: input.as,
    lifecycleGeneration: record.goal.status.lifecycleGeneration + 1,
  });
}

export function unpause(record: GoalRecord): GoalRecord {
  requireOpen(record);
  return setState(record, { execution: "active" });
}

/** Closes the goal without achieving it. */
export function giveUp(
  record: GoalRecord,
  input: { outcome: "abandoned" | "superseded"; reason: string; author?: string },
  moment: Moment,
): GoalRecord {
  requireOpen(record);
  const label = input.outcome === "abandoned" ? "Abandoned" : "Superseded";
  const noted = appendNote(
    record,
    { message: `${label}: ${nonBlank(input.reason, "--reason")}`, author: input.author },
    {},
    moment,
  );
  return setState(closeAttempt(noted, moment), { outcome: input.outcome });
}
