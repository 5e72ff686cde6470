import type { Achievement, FinishInput } from "../../gen/types.ts";
import { requestApproval, unapprovedCriteria } from "../backlog/approvals.ts";
import { markClaimProven, takeLease } from "../backlog/claims.ts";
import { survey } from "../backlog/standings.ts";
import { Waits } from "../backlog/states/graph.ts";
import type { Obstacle } from "../backlog/states/state.ts";
import { commandLine, type GoalHandle, keyOf } from "../record/context.ts";
import { accountOf, amountsTo } from "../record/format/account.ts";
import { approvalsOf, approve, wasFinishedByApproval } from "../record/format/approvals.ts";
import { caveatsOf } from "../record/format/caveats.ts";
import { acceptingRound } from "../record/format/integrity.ts";
import { itemStatuses } from "../record/format/ledger-view.ts";
import { type GoalRecord, referenceTo } from "../record/format/record.ts";
import { covers, type RoundResult } from "../record/format/round.ts";
import { type GoalSummary, summarize } from "../record/format/summary.ts";
import { workItems } from "../record/format/terms.ts";
import { importEvidence } from "../record/inputs.ts";
import { roundsOf } from "../record/ledger.ts";
import { hasProjectChecks, withProjectItems } from "../record/settings.ts";
import type { Backlog, Transition } from "../record/stores/store.ts";
import { requireVersion } from "../record/transitions/guards.ts";
import { appendItems } from "../record/transitions/items.ts";
import { readTree } from "../record/tree/tree.ts";
import type { Moment } from "../system/clock.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { nonBlank } from "../system/formats/validate.ts";
import { holding } from "../system/locks.ts";
import { momentOf } from "../system/system.ts";
import { clip, oneLine, sortedSet } from "../system/text.ts";
import { caveatsFor, type GateOptions, judgeGoal, type Judgement, passesWith, readParts } from "./gate.ts";
import { unifiedDiff } from "./lab/changes.ts";
import { checkAssertions, finish } from "./verdict/achieve.ts";
import { type Assertions, cannotFinish, criteriaObstacle, proseCriteria } from "./verdict/obstacles.ts";
import { OwnWork } from "./work/own-work.ts";
import { storedStart } from "./work/start.ts";
import { sweepCopies } from "./work/stored-starts.ts";

export interface FinishRequest extends GateOptions, Partial<Assertions> {
  /** A judgement to reuse, if it was made on the present tree and covers every item. */
  judgement?: Judgement;
  expectedResourceVersion?: string;
  /** The person who approves this finish. They pass every criterion that no check decides, and accept its caveats. */
  approvedBy?: string;
}

export type Prepared = { refusal: GoalError } | { achieve: Transition<undefined>; round?: RoundResult };

/** Takes a goal through the whole gate, and gives the refusal or the transition that achieves it. */
export async function prepareFinish(goal: GoalHandle, request: FinishRequest): Promise<Prepared> {
  const { pass = [], evidence = [], review, judgement: given, approvedBy: by } = request;
  const began = await goal.goals.read(goal.id, { fromFiles: true });
  const assertions = by && proseCriteria(began).length > 0
    ? { pass: proseCriteria(began), evidence: [{ name: "approval.md", text: `Approved by ${by}.\n` }] }
    : { pass, evidence, review };
  requireVersion(began, request.expectedResourceVersion);
  checkAssertions(began, assertions);
  const { ledger = [] } = began.goal.spec;
  const backlog = await goal.goals.list({ around: goal.id });
  const parts = await readParts(goal, backlog);
  // A parent that has no checks or criteria of its own is done when its parts' checks pass together.
  const inherited = ledger.length > 0 ? [] : parts.achieved.flatMap(workItems);
  const hasChecks = ledger.length + inherited.length > 0 || !!storedStart(goal, began)
    || await hasProjectChecks(goal.ws);
  const work = hasChecks
    ? await OwnWork.read(goal, began, await readTree(goal.ws.root), request.start)
    : undefined;
  const tree = work?.today.fingerprint;
  const own = work ? withProjectItems(ledger, await work.settings()) : [];
  // The record keeps every check that the goal was held to.
  const drafts = [...own.slice(ledger.length), ...proseCriteria(began).length === 0 ? inherited : []];
  const completed = (record: GoalRecord, moment: Moment) =>
    drafts.length > 0 ? appendItems(record, { drafts, tree: work!.start.snapshot.tree }, moment) : record;

  // Refuse for prerequisites, parts, approvals or criteria before running any check.
  const held = async (on: string | undefined, listed?: Backlog) =>
    cannotFinish(began, [
      ...await (by ? linkHolds(goal, began, listed) : holdsOn(goal, began, on, listed)),
      criteriaObstacle(completed(began, momentOf(goal.ws.system)), assertions),
    ]);
  const early = await held(tree, backlog);
  if (early) return { refusal: early };

  const isFresh = given && covers(given.round, tree, [...own, ...request.landed ?? []]);
  // A landing judges the same work again after a merge, with other goals' checks. No agent has worked in between.
  const beforeMerge = request.landed && given && passesWith(given, request) ? given.proof : undefined;
  const judgement = isFresh
    ? given
    : work && await judgeGoal(goal, began, { ...request, beforeMerge, parts }, work);
  const { round, proof, findings = [] } = judgement ?? {};
  const refusal = (judgement && !passesWith(judgement, request) && cannotFinish(began, [judgement.refusal]))
    || (round?.tree === tree ? undefined : await held(round?.tree));
  if (refusal) return { refusal };
  const statuses = itemStatuses(began, roundsOf(goal, began));
  const finishing = {
    began,
    proven: round && { round, proof: proof!, caveats: caveatsFor(findings, parts, request) },
    failed: new Set(statuses.filter(({ failedIn }) => failedIn).map(({ id }) => id)),
    assertions,
  };
  const signed = by && (round?.tree ?? (await readTree(goal.ws.root)).fingerprint);
  const achieve: Transition<undefined> = (record, moment) => {
    const done = finish(completed(record, moment), finishing, moment);
    return {
      record: by ? approve(done, { by, tree: signed, caveats: caveatsOf(done) }, moment) : done,
      result: undefined,
    };
  };
  // Work that lands has a commit to show it. Other work may be edited further before anybody reviews it.
  if (judgement?.work && !request.landed) {
    goal.home.writeCache(keptDiff(goal), await unifiedDiff(await judgement.work.changes()));
  }
  return { achieve, round };
}

/** Where the home keeps the diff of a goal that was finished in a working copy. */
export const keptDiff = (goal: GoalHandle): string => `diffs/${keyOf(goal)}.patch`;

/** Achieves a goal in this working copy, or gives the refusal. */
export function finishHere(
  goal: GoalHandle,
  request: FinishRequest,
): Promise<{ refusal: GoalError } | { record: GoalRecord; round?: RoundResult }> {
  return holding([() => takeLease(goal.home, keyOf(goal), false)], async () => {
    const prepared = await prepareFinish(goal, request);
    if ("refusal" in prepared) return prepared;
    const { expectedResourceVersion } = request;
    const { record } = await goal.goals.update(goal.id, prepared.achieve, {
      expectedResourceVersion,
      fromFiles: true,
    });
    await markClaimProven(goal);
    await sweepCopies(goal);
    return { record, round: prepared.round };
  });
}

export async function finishGoal(goal: GoalHandle, input: FinishInput): Promise<Achievement> {
  const evidence = await importEvidence(goal.ws, input.evidence);
  const despite = input.despite === undefined ? undefined : nonBlank(input.despite, "--despite");
  const current = await goal.goals.read(goal.id);
  // An agent that has asked for an approval goes on to finish, but approving has done that already.
  const finished = wasFinishedByApproval(current.goal)
    ? { record: current }
    : await finishHere(goal, { ...input, evidence, despite });
  if ("refusal" in finished) throw finished.refusal;
  const { record, round } = finished;
  const proof = acceptingRound(record);
  const tests = accountOf(proof);
  const roleIn = (id: string) => proof?.checks.find((check) => check.id === id)?.role;
  return {
    ...referenceTo(record),
    outcome: "achieved",
    attemptID: record.goal.status.acceptedAttemptID,
    tree: proof?.tree,
    items: (round?.checks ?? []).map((check) => ({
      ...check,
      result: "pass",
      output: "",
      role: roleIn(check.id),
    })),
    proof: tests && amountsTo(tests),
    tests,
    testFiles: proof?.testFiles,
    asserted: input.pass,
    alreadyMet: proof?.alreadyMet,
    caveats: caveatsOf(record),
  };
}

// What keeps a goal from being finished, whatever its checks say.

/** The backlog, in which the goals that `subject` waits for have been validated in full, trusting no index. */
async function checkedAround(
  { goals: store }: GoalHandle,
  subject: GoalSummary,
  listed?: Backlog,
): Promise<Backlog> {
  const { goals, broken } = listed ?? await store.list({ around: subject.id });
  const waits = new Waits(goals);
  const only = [...waits.prerequisites(subject), ...waits.parts(subject.id)].map(({ id }) => id);
  const checked = await store.list({ only: sortedSet(only), checked: true, fromFiles: true });
  const others = goals.filter(({ id }) => id !== subject.id && !only.includes(id));
  // A part that cannot be read is not known to be done.
  const damagedParts = waits.parts(subject.id).filter(({ id }) =>
    checked.broken.some(({ goalID }) => goalID === id)
  );
  return {
    goals: [
      ...others,
      subject,
      ...checked.goals,
      ...damagedParts.map((part): GoalSummary => ({ ...part, outcome: "open" })),
    ],
    broken: [...broken, ...checked.broken],
  };
}

export function refusalFor(goal: GoalHandle, { code, reason, remedy }: Obstacle): GoalError {
  const wait = code === "parts-open" ? "Finish or abandon each part first" : "Achieve it first";
  return new GoalError(
    code,
    reason,
    remedy ? `Run \`${commandLine(goal, remedy)}\`` : `${wait}. \`goal status\` shows what is next`,
  );
}

/** The refusals for unmet prerequisites and open parts. These also keep a run from starting. */
export async function linkHolds(
  goal: GoalHandle,
  record: GoalRecord,
  listed?: Backlog,
): Promise<GoalError[]> {
  const subject = summarize(record.goal);
  const { standings } = await survey(goal, await checkedAround(goal, subject, listed));
  return standings.obstacles(subject).map((obstacle) => refusalFor(goal, obstacle));
}

/** The refusals for links and for missing approvals. If only approvals are missing, it records a request. */
async function holdsOn(
  goal: GoalHandle,
  record: GoalRecord,
  tree?: string,
  listed?: Backlog,
): Promise<GoalError[]> {
  const held = await linkHolds(goal, record, listed);
  const pending = await unapprovedCriteria(goal, record, tree);
  if (pending.length === 0) return held;
  if (held.length === 0) requestApproval(goal.home, keyOf(goal));
  const lapsed = approvalsOf(record.goal).length > 0 ? "Files have changed since it was approved. " : "";
  return [
    ...held,
    new GoalError(
      "approval-needed",
      pending.map(({ statement }) => `${lapsed}A person must approve: ${clip(oneLine(statement), 120)}`).join(
        "\n",
      ),
      `Ask a person to run \`goal approve ${THE_GOAL}\` in their own terminal, which finishes the goal`,
    ),
  ];
}
