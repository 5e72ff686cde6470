import type { GoalAttempt, Review } from "../../../gen/types.ts";
import type { Moment } from "../../system/clock.ts";
import { digest } from "../../system/digest.ts";
import { refuseAll } from "../../system/errors.ts";
import { LIMITS, requireAtMost } from "../../system/limits.ts";
import { repeated, sortedBy, sortedSet } from "../../system/text.ts";
import { type AttemptNotes, NO_RESULT, NO_RESULT_DIGEST } from "../format/continuation.ts";
import type { EvidenceFile } from "../format/evidence.ts";
import { attemptPath } from "../format/layout.ts";
import {
  activeAttempt,
  API_VERSION,
  criteriaDigest,
  currentCriteria,
  goalID,
  type GoalRecord,
  goalStateDigest,
  newMetadata,
  withStatus,
} from "../format/record.ts";

export interface Opening {
  workType?: GoalAttempt["spec"]["workType"];
  planID?: string;
  plan?: string;
  notes?: AttemptNotes;
}

const REFINE: Review = { decision: "refine", criteria: [] };
const NO_PLAN = "# Plan\n\nNo plan was given for this attempt.\n";

function withTexts(record: GoalRecord, attempt: GoalAttempt, texts: [string, string][]): GoalRecord {
  const added = texts.map(([file, text]) => [attemptPath(attempt, file), text] as const);
  return { ...record, texts: new Map([...record.texts, ...added]) };
}

function changeActive(record: GoalRecord, change: (attempt: GoalAttempt) => GoalAttempt): GoalRecord {
  const active = activeAttempt(record)!;
  return { ...record, attempts: record.attempts.map((it) => it === active ? change(it) : it) };
}

function changeArtifacts(
  record: GoalRecord,
  artifacts: Partial<GoalAttempt["status"]["artifacts"]>,
): GoalRecord {
  return changeActive(record, (attempt) => (
    { ...attempt, status: { ...attempt.status, artifacts: { ...attempt.status.artifacts, ...artifacts } } }
  ));
}

export function openAttempt(record: GoalRecord, moment: Moment, opening: Opening = {}): GoalRecord {
  requireAtMost(record.attempts.length + 1, LIMITS.attempts, "attempts", "Continue in a new goal");
  const { goal } = record;
  const { workType = "change", planID, plan = NO_PLAN, notes } = opening;
  const attempt: GoalAttempt = {
    apiVersion: API_VERSION,
    kind: "GoalAttempt",
    metadata: newMetadata(moment.newAttemptID, moment.now),
    spec: {
      goalRef: { name: goalID(record) },
      goalGeneration: goal.metadata.generation,
      lifecycleGeneration: goal.status.lifecycleGeneration,
      criteriaRevision: goal.status.criteriaRevision,
      criteriaDigest: criteriaDigest(currentCriteria(record)),
      goalStateDigest: goalStateDigest(goal),
      planID,
      workType,
      ...notes,
    },
    status: {
      state: "open",
      closedAt: "",
      artifacts: { planDigest: digest(plan), resultDigest: NO_RESULT_DIGEST, evidence: [] },
      review: { decision: "", criteria: [] },
      observedAt: moment.now,
    },
  };
  const opened = withStatus(
    { ...record, attempts: [attempt, ...record.attempts] },
    { activeAttemptID: moment.newAttemptID },
  );
  return withTexts(opened, attempt, [["plan.md", plan], ["result.md", NO_RESULT]]);
}

/** Makes sure that an attempt is open and has room for `files` more, rolling over to a new one if need be. */
export function attemptWithRoom(
  record: GoalRecord,
  files: number,
  moment: Moment,
  opening?: Opening,
): GoalRecord {
  const active = activeAttempt(record);
  if (!active) return openAttempt(record, moment, opening);
  if (active.status.artifacts.evidence.length + files <= LIMITS.evidenceFiles) return record;
  const { workType, planID, subject, nextAction } = active.spec;
  const notes = { subject, nextAction, priorAttemptID: active.metadata.name };
  return openAttempt(closeAttempt(record, moment), moment, { workType, planID, notes });
}

/** Sets the notes that are given, and keeps the others. */
export function annotate(record: GoalRecord, notes: AttemptNotes): GoalRecord {
  const given = Object.fromEntries(Object.entries(notes).filter(([, value]) => value?.length));
  return changeActive(record, (attempt) => ({ ...attempt, spec: { ...attempt.spec, ...given } }));
}

export function setResult(record: GoalRecord, result: string): GoalRecord {
  const changed = changeArtifacts(record, { resultDigest: digest(result) });
  return withTexts(changed, activeAttempt(record)!, [["result.md", result]]);
}

export function addEvidence(record: GoalRecord, files: readonly EvidenceFile[]): GoalRecord {
  const active = activeAttempt(record)!;
  const added = files.map(({ name, text }) => ({ path: `evidence/${name}`, digest: digest(text) }));
  const evidence = sortedBy([...active.status.artifacts.evidence, ...added], (file) => file.path);
  // Some file systems take names that differ only in case for one.
  const taken = repeated(evidence.map((file) => file.path.toLowerCase()));
  refuseAll(
    "already-exists",
    sortedSet(added.map(({ path }) => path)).filter((path) => taken.includes(path.toLowerCase()))
      .map((path) => `Cannot store ${path} twice, in any letter case: evidence is immutable`),
    "Give the file another name",
  );
  const texts = files.map(({ name, text }): [string, string] => [`evidence/${name}`, text]);
  return withTexts(changeArtifacts(record, { evidence }), active, texts);
}

/** Adds any number of files, opening as many attempts as they need. */
export function addEvidenceFiles(
  record: GoalRecord,
  files: readonly EvidenceFile[],
  moment: Moment,
): GoalRecord {
  let next = record;
  for (let start = 0; start < files.length; start += LIMITS.evidenceFiles) {
    const batch = files.slice(start, start + LIMITS.evidenceFiles);
    const numbered = { ...moment, newAttemptID: moment.newAttemptID + (start ? `-${start}` : "") };
    next = addEvidence(attemptWithRoom(next, batch.length, numbered), batch);
  }
  return next;
}

/** Closes the open attempt, if there is one. */
export function closeAttempt(record: GoalRecord, { now }: Moment, review: Review = REFINE): GoalRecord {
  if (!record.goal.status.activeAttemptID) return record;
  const closed = changeActive(record, (attempt) => (
    { ...attempt, status: { ...attempt.status, state: "closed", closedAt: now, review } }
  ));
  return withStatus(closed, { activeAttemptID: "" });
}
