import type { Achievement, FinishInput } from "../../../gen/types.ts";
import type { GoalError } from "../../model/base/errors.ts";
import { nonBlank } from "../../model/base/validate.ts";
import { caveatsOf } from "../../model/gate/caveats.ts";
import { checkAssertions, finish } from "../../model/gate/finish.ts";
import { appendItems } from "../../model/gate/items.ts";
import {
  type Assertions,
  cannotFinish,
  criteriaObstacle,
  proseCriteria,
  withExcerpts,
} from "../../model/gate/obstacles.ts";
import { acceptingRound } from "../../model/ledger/integrity.ts";
import { workItems } from "../../model/ledger/protection.ts";
import { covers, type RoundResult } from "../../model/ledger/round-file.ts";
import { type GoalRecord, type Moment, referenceTo } from "../../model/record/record.ts";
import { mayJudge } from "../../model/runners/files.ts";
import { requireVersion } from "../../model/transitions/guards.ts";
import { takeLease } from "../../stores/home/lease.ts";
import { addMilestone, blobFolder } from "../../stores/home/starts.ts";
import type { Backlog, Transition } from "../../stores/store.ts";
import { holding } from "../../system/locks.ts";
import { changedPaths } from "../../worktree/listing.ts";
import { takeSnapshot } from "../../worktree/snapshot.ts";
import { readTree } from "../../worktree/tree.ts";
import { branchOf } from "../../worktree/upstream.ts";
import { markClaimProven } from "../claiming/claims.ts";
import { type GoalHandle, keyOf } from "../context.ts";
import { importEvidence } from "../editing/inputs.ts";
import { everFailed, type GateOptions, judgeGoal, type Judgement, readParts } from "./gate.ts";
import { holdsOn } from "./holds.ts";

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
  const began = await goal.goals.read(goal.id, { thorough: true });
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
      thorough: true,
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
