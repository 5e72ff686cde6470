// From a task to its goal's record.
import type { CriterionDraft, Scope } from "../../../gen/types.ts";
import { BY_APPROVAL } from "../../record/format/approvals.ts";
import { noteFile } from "../../record/format/evidence.ts";
import { criteriaItems, type GoalRecord, nextVersion, withSpec } from "../../record/format/record.ts";
import { DEFAULT_PRIORITY, IMPORTED_AS_DONE, tagsOf, withMark, withTags } from "../../record/format/tags.ts";
import {
  addEvidence,
  attemptWithRoom,
  closeAttempt,
  openAttempt,
  setResult,
} from "../../record/transitions/attempts.ts";
import { newRecord, numberedCriteria } from "../../record/transitions/create.ts";
import { seal } from "../../record/transitions/guards.ts";
import { replaceCriteria, withInitialItems, withLedgerCriterion } from "../../record/transitions/items.ts";
import { achieve, giveUp, note, suspend, unpause } from "../../record/transitions/lifecycle.ts";
import type { Moment } from "../../system/clock.ts";
import { digest, sha256Hex } from "../../system/digest.ts";
import { sortedBy } from "../../system/text.ts";
import type { Task } from "./task.ts";

/** What all the goals of one import share. */
export interface Occasion {
  /** The source's name, as stored in each goal's import annotation. */
  source: string;
  scope: Scope;
  ownerRoot: string;
  now: string;
  /** The tree's fingerprint, if any task has items. */
  tree?: string;
}

/** Covers all that a goal takes from its task, and nothing about where the task stood in its file. */
export function taskDigest(task: Task): string {
  const { at: _at, unplaced: _unplaced, sourceID: _sourceID, impliedType: _impliedType, ...content } = task;
  const given = Object.entries(content).filter(([, value]) => value !== undefined);
  return sha256Hex(JSON.stringify(sortedBy(given, ([key]) => key))).slice(0, 16);
}

function criteriaOf({ criteria = [], approvals = [], items, finished }: Task): readonly CriterionDraft[] {
  // No goal can be achieved without a criterion.
  const needsOne = finished === "achieved" && criteria.length + approvals.length === 0;
  const drafts = numberedCriteria(
    needsOne ? ["Its tracker counts it as finished."] : [...criteria, ...approvals],
  )
    .map((draft, index) =>
      approvals.length > 0 && index >= criteria.length ? { ...draft, evidenceMethod: BY_APPROVAL } : draft
    );
  return items?.length ? withLedgerCriterion(drafts) : drafts;
}

function specOf({ title, impliedType, type = impliedType, objective, parent, dependsOn = [] }: Task) {
  const parentGoalRef = parent ? { name: parent } : undefined;
  const dependsOnGoalRefs = dependsOn.map((name) => ({ name }));
  return {
    title,
    type,
    objective,
    relationships: { parentGoalRef, dependsOnGoalRefs, supersedesGoalRefs: [] },
  };
}

/** An untouched goal with the task's present terms in place of its old ones, and no items yet. */
function revised(record: GoalRecord, task: Task): GoalRecord {
  const { goal } = withSpec(unpause(record), { ...specOf(task), ledger: undefined });
  const baselineTree = task.items?.length ? goal.status.baselineTree : undefined;
  const bare = {
    ...record,
    goal: { ...goal, status: { ...goal.status, ledger: undefined, baselineTree } },
    witness: undefined,
  };
  const meaning = (list: readonly CriterionDraft[]) =>
    JSON.stringify(list.map((it) => [it.statement, it.evidenceMethod]));
  const criteria = criteriaOf(task);
  return meaning(criteria) === meaning(criteriaItems(record)) ? bare : replaceCriteria(bare, criteria);
}

function momentFor(record: GoalRecord, now: string): Moment {
  return { now, newAttemptID: `imported-${String(record.attempts.length + 1).padStart(3, "0")}` };
}

/** Adds the documents and notes that the record lacks. Note names hold a version, so each note advances it. */
function withHistory(record: GoalRecord, { documents = [], notes = [] }: Task, now: string): GoalRecord {
  const stored = new Set(
    record.attempts.flatMap(({ status }) => status.artifacts.evidence.map((file) => file.digest)),
  );
  const isNew = (text: string) => stored.size === 0 || !stored.has(digest(text));
  const documented = documents.filter(({ text }) => isNew(text))
    .reduce((next, file) => addEvidence(attemptWithRoom(next, 1, momentFor(next, now)), [file]), record);
  return notes.filter((draft) => isNew(noteFile(record, draft, now).text))
    .reduce((next, draft) => seal(next, note(next, draft, momentFor(next, now)), now), documented);
}

function achievedElsewhere(record: GoalRecord, { source, now }: Occasion): GoalRecord {
  const moment = { now, newAttemptID: IMPORTED_AS_DONE };
  const result = `# Result\n\nFinished in ${source}, and imported as it stood. Nothing was checked here.\n`;
  const criteria = sortedBy(criteriaItems(record), (item) => item.criterionID).map((
    { criterionID, revision },
  ) => (
    { criterionID, criterionRevision: revision, verdict: "pass" as const, evidenceRefs: ["result.md"] }
  ));
  const opened = openAttempt(closeAttempt(record, moment), moment, { workType: "decision" });
  return achieve(
    closeAttempt(setResult(opened, result), moment, { decision: "accept", criteria }),
    IMPORTED_AS_DONE,
  );
}

function inStateOf(record: GoalRecord, { finished, hold }: Task, occasion: Occasion): GoalRecord {
  const moment = momentFor(record, occasion.now);
  if (finished === "achieved") return achievedElsewhere(record, occasion);
  if (finished) return giveUp(record, { outcome: finished, reason: "It was given up in the source" }, moment);
  return hold ? suspend(record, hold, moment) : closeAttempt(record, moment);
}

/** Gives a record that has the task's terms all the rest of it. */
function filled(blank: GoalRecord, task: Task, occasion: Occasion): GoalRecord {
  const { labels, assignee, items = [] } = task;
  // A tag cannot be set to nothing, so a priority that the task has lost goes back to the default.
  const priority = task.priority
    ?? (tagsOf(blank.goal).priority === undefined ? undefined : DEFAULT_PRIORITY);
  const tagged = withTags(blank, { priority, labels, assignee });
  const planned = withInitialItems(tagged, { drafts: items, tree: occasion.tree });
  return inStateOf(withHistory(planned, task, occasion.now), task, occasion);
}

function marked(record: GoalRecord, task: Task, { source }: Occasion, version: string): GoalRecord {
  return withMark(record, { source, id: task.sourceID!, digest: taskDigest(task), version });
}

/** The new record for a task that has been linked and fitted. */
export function importedRecord(task: Task, occasion: Occasion): GoalRecord {
  const { now } = occasion;
  const seed = {
    ...occasion,
    id: task.id,
    title: task.title,
    criteria: criteriaOf(task),
    spec: specOf(task),
  };
  const full = filled(newRecord(seed, now), task, occasion);
  const record = full.attempts.length > 0 ? seal(full, full, now) : full;
  return marked(record, task, occasion, record.goal.metadata.resourceVersion);
}

/** The transition that brings an untouched goal up to date with its task. */
export function updatedRecord(record: GoalRecord, task: Task, occasion: Occasion): GoalRecord {
  const next = filled(revised(record, task), task, occasion);
  return marked(next, task, occasion, nextVersion(next.goal.metadata));
}
