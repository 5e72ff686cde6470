// Records made by the real transitions, for tests of the merge.
import { setRelationships } from "../../../src/backlog/states/links.ts";
import { ownEvidenceFile } from "../../../src/record/format/evidence.ts";
import { criteriaItems, goalID, withStatus } from "../../../src/record/format/record.ts";
import { withTags } from "../../../src/record/format/tags.ts";
import {
  addEvidence,
  attemptWithRoom,
  closeAttempt,
  setResult,
} from "../../../src/record/transitions/attempts.ts";
import { changePlan } from "../../../src/record/transitions/checkpoint.ts";
import { newRecord } from "../../../src/record/transitions/create.ts";
import { requireActive, requireOpen, seal } from "../../../src/record/transitions/guards.ts";
import { appendItems, replaceCriteria } from "../../../src/record/transitions/items.ts";
import { achieve, giveUp, note, suspend, unpause } from "../../../src/record/transitions/lifecycle.ts";
import { digest } from "../../../src/system/digest.ts";
import { GoalError } from "../../../src/system/errors.ts";
import { sortedBy } from "../../../src/system/text.ts";

const LISTS = [["x"], ["y"], ["x", "z"]];

function working(record, moment, files = 1) {
  requireActive(record);
  return attemptWithRoom(record, files, moment);
}

/** The record that `finish` would write, with no check run. */
export function achieved(record, moment) {
  const checks = (record.goal.spec.ledger ?? []).map(({ id }) => ({ id, result: "pass" }));
  const proof = {
    goalID: goalID(record),
    startedAt: moment.now,
    tree: digest(moment.now),
    accepted: true,
    checks,
  };
  const text = `<!-- goal-round ${JSON.stringify(proof)} -->\n`;
  const file = checks.length > 0
    ? ownEvidenceFile("round", record, moment.now, text)
    : { name: `${moment.newAttemptID}.md`, text };
  const proven = addEvidence(working(record, moment), [file]);
  const criteria = sortedBy(criteriaItems(record), (item) => item.criterionID).map((
    { criterionID, revision },
  ) => (
    { criterionID, criterionRevision: revision, verdict: "pass", evidenceRefs: [`evidence/${file.name}`] }
  ));
  return achieve(
    closeAttempt(proven, moment, { decision: "accept", criteria }),
    proven.goal.status.activeAttemptID,
  );
}

/** Each step takes a record, a small number that varies it, and a moment with words that no other step has. */
export const STEPS = {
  note: (record, _, moment) => note(record, { message: moment.words }, moment),
  next: (record, _, moment) => note(record, { message: moment.words, nextAction: moment.words }, moment),
  summary: (record, _, moment) => setResult(working(record, moment), `${moment.words}\n`),
  evidence: (record, n, moment) =>
    addEvidence(working(record, moment), [{ name: n % 2 ? "Log.md" : "log.md", text: moment.words }]),
  bulk: (record, n, moment) =>
    addEvidence(
      working(record, moment, n),
      Array.from({ length: n }, (_, index) => ({ name: `${index}.md`, text: `${index}` })),
    ),
  item: (record, n, moment) =>
    appendItems(
      record,
      { drafts: [{ item: `item ${n}`, verify: "true" }], tree: digest(moment.words) },
      moment,
    ),
  criteria(record, n, moment) {
    requireOpen(record);
    const criterion = {
      criterionID: `c${n}`,
      required: n < 2,
      statement: moment.words,
      evidenceMethod: "Look",
    };
    const kept = criteriaItems(record).filter((item) => item.criterionID !== criterion.criterionID);
    return replaceCriteria(closeAttempt(record, moment), [...kept, criterion]);
  },
  links: (record, n) => setRelationships(record, { dependsOn: LISTS[n], supersedes: [] }, []),
  labels: (record, n) => withTags(record, { labels: LISTS[n] }),
  priority: (record, n) => withTags(record, { priority: n }),
  plan: (record, n) => changePlan(record, { planId: `p${n}`, planStrategy: `strategy ${n}` }),
  endPlan: (record, n) =>
    changePlan(record, {
      planId: "p0",
      planState: n ? "rejected" : "accepted",
      planRejectionReason: n ? "no" : undefined,
    }),
  pause: (record, n, moment) =>
    suspend(record, { as: ["paused", "blocked", "waiting"][n], reason: moment.words }, moment),
  unpause,
  abandon: (record, _, moment) => giveUp(record, { outcome: "abandoned", reason: moment.words }, moment),
  supersede: (record, _, moment) => giveUp(record, { outcome: "superseded", reason: moment.words }, moment),
  /** A failed round, as the first release recorded one. */
  releasedRound(record, _, moment) {
    const { ledger } = record.goal.spec;
    if (!ledger) return record;
    const seen = { startedAt: moment.now, tree: digest(moment.words) };
    const header = { goalID: "g", ...seen, checks: ledger.map(({ id }) => ({ id, result: "fail" })) };
    const file = {
      name: "goal-round-00000001-20300101T000000Z.md",
      text: `<!-- goal-round ${JSON.stringify(header)} -->`,
    };
    const next = addEvidence(working(record, moment), [file]);
    const evidence = `attempts/${next.goal.status.activeAttemptID}/evidence/${file.name}`;
    const latest = { result: "fail", ...seen, evidence };
    return withStatus(next, {
      ledger: ledger.map(({ id }) => ({ id, proven: false, latest, failedIn: evidence })),
    });
  },
  finish(record, n, moment) {
    const done = achieved(record, moment);
    return n === 1 ? withStatus(done, { caveats: [{ kind: "flaky", detail: moment.words }] }) : done;
  },
};

export function created() {
  return newRecord(
    { id: "g", title: "t", scope: "project", ownerRoot: ".", criteria: [] },
    "2030-01-01T00:00:00Z",
  );
}

/** Applies steps as the writer `who`, and skips those that the record refuses. The writer `b` has a slow clock. */
export function after(record, who, steps) {
  return steps.reduce((before, [name, n], index) => {
    const now = `${who === "b" ? 2020 : 2030}-01-01T00:${who === "base" ? 10 : 20 + who.charCodeAt(0) % 10}:${
      10 + index
    }Z`;
    const moment = { now, newAttemptID: `attempt-${who}-${index}`, words: `${name} ${who} ${index}` };
    try {
      const changed = STEPS[name](before, n, moment);
      return changed === before ? before : seal(before, changed, now);
    } catch (error) {
      if (error instanceof GoalError) return before;
      throw error;
    }
  }, record);
}
