import type { Achievement, FinishInput } from "../../gen/types.ts";
import { requestApproval, unapprovedCriteria } from "../backlog/approvals.ts";
import { markClaimProven, takeLease } from "../backlog/claims.ts";
import { survey } from "../backlog/standings.ts";
import { Waits } from "../backlog/states/graph.ts";
import type { Obstacle } from "../backlog/states/state.ts";
import { branchOf } from "../git/commits.ts";
import { commandLine, type GoalHandle, keyOf } from "../record/context.ts";
import { approvalsOf } from "../record/format/approvals.ts";
import { caveatsOf } from "../record/format/caveats.ts";
import { acceptingRound } from "../record/format/integrity.ts";
import { type GoalRecord, referenceTo } from "../record/format/record.ts";
import { covers, type RoundResult } from "../record/format/round.ts";
import { type GoalSummary, summarize } from "../record/format/summary.ts";
import { workItems } from "../record/format/terms.ts";
import { importEvidence } from "../record/inputs.ts";
import type { Backlog, Transition } from "../record/stores/store.ts";
import { requireVersion } from "../record/transitions/guards.ts";
import { appendItems } from "../record/transitions/items.ts";
import { changedPaths } from "../record/tree/listing.ts";
import { readTree } from "../record/tree/tree.ts";
import type { Moment } from "../system/clock.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { nonBlank } from "../system/formats/validate.ts";
import { holding } from "../system/locks.ts";
import { clip, oneLine, sortedSet } from "../system/text.ts";
import { mayJudge } from "./ecosystems/files.ts";
import { everFailed, type GateOptions, judgeGoal, type Judgement, readParts } from "./gate.ts";
import { takeSnapshot } from "./lab/snapshot.ts";
import { checkAssertions, finish } from "./verdict/achieve.ts";
import {
  type Assertions,
  cannotFinish,
  criteriaObstacle,
  proseCriteria,
  withExcerpts,
} from "./verdict/obstacles.ts";
import { addMilestone, blobFolder } from "./work/starts.ts";

export interface FinishRequest extends GateOptions, Partial<Assertions> {
  /** A judgement to reuse, if it was made on the present tree and covers every item. */
  judgement?: Judgement;
  expectedResourceVersion?: string;
}

export type Prepared = { refusal: GoalError } | { achieve: Transition<undefined>; round?: RoundResult };

/** Remembers the tree that a goal passed on, so that other open goals do not count that work as their own. */
async function markMilestone(
  goal: GoalHandle,
  record: GoalRecord,
  { work, proof }: Judgement,
): Promise<void> {
  const { ws, home } = goal;
  if (!work || work.start.exact) return;
  const snapshot = await takeSnapshot(ws.root, work.today, () => blobFolder(home));
  addMilestone(home, {
    goalID: goal.id,
    goalCreated: record.goal.metadata.creationTimestamp,
    at: ws.system.now(),
    branch: snapshot.commit && await branchOf(ws.root),
    commands: workItems(record).map(({ verify }) => verify),
    hasCaveat: proof!.caveats.some(({ kind }) => kind.startsWith("tests-")),
    edits: changedPaths({ files: work.base }, work.today).filter(mayJudge)
      .map((path) => ({ path, entry: work.base.get(path) })),
    snapshot,
  });
}

/** Takes a goal through the whole gate, and gives the refusal or the transition that achieves it. */
export async function prepareFinish(goal: GoalHandle, request: FinishRequest): Promise<Prepared> {
  const { pass = [], evidence = [], review, judgement: given } = request;
  const assertions = { pass, evidence, review };
  const began = await goal.goals.read(goal.id, { fromFiles: true });
  requireVersion(began, request.expectedResourceVersion);
  checkAssertions(began, assertions);
  const { ledger } = began.goal.spec;
  const backlog = await goal.goals.list();
  const parts = await readParts(goal, backlog);
  // A parent that has no checks or criteria of its own is done when its parts' checks pass together.
  const inherited = ledger ? [] : parts.achieved.flatMap(workItems);
  const tree = ledger || inherited.length > 0 ? await readTree(goal.ws.root) : undefined;
  const adopts = inherited.length > 0
    && proseCriteria(began).length === 0;
  const completed = (record: GoalRecord, moment: Moment) =>
    adopts ? appendItems(record, { drafts: inherited, tree: tree!.fingerprint }, moment) : record;

  // Refuse for prerequisites, parts, approvals or criteria before running any check.
  const held = async (on: string | undefined, listed?: Backlog) =>
    cannotFinish(began, [
      ...await holdsOn(goal, began, on, listed),
      adopts ? undefined : criteriaObstacle(began, assertions),
    ]);
  const early = await held(tree?.fingerprint, backlog);
  if (early) return { refusal: early };

  const isFresh = given && covers(given.round, tree?.fingerprint, [...ledger ?? [], ...request.guards ?? []]);
  // Only a landing gives guards, and between its two judgements no agent has worked.
  const beforeMerge = request.guards && !given?.refusal ? given?.proof : undefined;
  const judgement = isFresh
    ? given
    : tree && await judgeGoal(goal, began, { ...request, beforeMerge, parts }, tree);
  const { round, proof } = judgement ?? {};
  const refusal = cannotFinish(began, [judgement?.refusal])
    ?? (round?.tree === tree?.fingerprint ? undefined : await held(round?.tree));
  if (refusal) return { refusal };
  if (judgement) await markMilestone(goal, began, judgement);
  const finishing = {
    began,
    proven: round && { round, proof: proof! },
    failed: everFailed(goal, began),
    assertions,
  };
  const achieve: Transition<undefined> = (record, moment) => ({
    record: finish(completed(record, moment), finishing, moment),
    result: undefined,
  });
  return { achieve, round };
}

export async function finishGoal(goal: GoalHandle, input: FinishInput): Promise<Achievement> {
  const evidence = await importEvidence(goal.ws, input.evidence);
  const despite = input.despite === undefined ? undefined : nonBlank(input.despite, "--despite");
  const { record, round } = await holding([() => takeLease(goal.home, keyOf(goal), false)], async () => {
    const prepared = await prepareFinish(goal, { ...input, evidence, despite });
    if ("refusal" in prepared) throw prepared.refusal;
    const { expectedResourceVersion } = input;
    const { record } = await goal.goals.update(goal.id, prepared.achieve, {
      expectedResourceVersion,
      fromFiles: true,
    });
    return { record, round: prepared.round };
  });
  await markClaimProven(goal);
  const proof = acceptingRound(record);
  const roleIn = (id: string) => proof?.checks.find((check) => check.id === id)?.role;
  return {
    ...referenceTo(record),
    outcome: "achieved",
    attemptID: record.goal.status.acceptedAttemptID,
    tree: round?.tree,
    items: withExcerpts(round?.checks ?? []).map((check) => ({ ...check, role: roleIn(check.id) })),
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
  const { goals, broken } = listed ?? await store.list();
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
      `Ask a person to run \`goal approve ${THE_GOAL}\` in their own terminal, then finish without changing a file`,
    ),
  ];
}
