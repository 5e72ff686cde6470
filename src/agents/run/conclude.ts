// The last step of a run: the gate, the second opinions, and then achieving the goal.
import type { ErrorCode, LedgerItem, ModelReview, Setback } from "../../../gen/types.ts";
import { prepareFinish } from "../../gate/finish.ts";
import { judgeGoal } from "../../gate/gate.ts";
import { goalArguments } from "../../record/context.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { passCount } from "../../record/format/round.ts";
import { seal } from "../../record/transitions/guards.ts";
import { type GoalError, THE_GOAL } from "../../system/errors.ts";
import { momentOf } from "../../system/system.ts";
import { clip } from "../../system/text.ts";
import { type Stall, stepsTaken, withoutNoise } from "../loop/next-step.ts";
import { STOPPED } from "./caller.ts";
import { type Objection, review, runHoldout } from "./opinions.ts";
import { type Runner, type RunState, type Turn, withFailure } from "./runner.ts";

export interface Proven {
  /** The record as it is once achieved. It has not been stored. */
  achieved: GoalRecord;
  store(): Promise<void>;
}

/**
 * Achieves a goal whose work is done, or says why not. `prove` takes the workspace, as it is then, through the gate,
 * together with `guards`, which are other goals' checks. Giving nothing means that the goal is achieved and stored.
 */
export type Conclude = (
  prove: (guards?: LedgerItem[]) => Promise<Proven | Setback | Stall>,
) => Promise<Setback | Stall | undefined>;

export const storeProof: Conclude = async (prove) => {
  const proof = await prove();
  return "achieved" in proof ? void await proof.store() : proof;
};

const DETAIL_LENGTH = 16_000;
/** Refusals that only a person can resolve, so the agent is not sent back to work. */
const FOR_A_PERSON: readonly ErrorCode[] = ["criteria-unmet", "approval-needed"];
const FOR_OTHER_GOALS: readonly ErrorCode[] = ["prerequisites-unmet", "parts-open"];

/** A suite that passes from the start can show the work once the agent adds a test. Any other such check never will. */
function mayYetShowWork({ status, confirmed }: Runner, { checked, changedFiles }: RunState): boolean {
  if (changedFiles !== undefined) return changedFiles;
  return stepsTaken(status, confirmed.value) > 0 || checked!.round.checks.some(({ tests }) => tests);
}

function answerTo(runner: Runner, state: RunState, refusal: GoalError): Setback | Stall {
  const { code, message, hint } = refusal.naming(THE_GOAL, goalArguments(runner.goal));
  if (FOR_OTHER_GOALS.includes(code)) throw refusal;
  if (FOR_A_PERSON.includes(code)) return { reason: "ReviewNeeded", message, hint };
  if (code === "nothing-proved" && !mayYetShowWork(runner, state)) {
    return {
      reason: "NothingToProve",
      message: "Every check passes without any work, so passing proves nothing",
    };
  }
  const remedy = code === "nothing-proved"
    ? "Do the work, and add a test that fails without it to those that the checks run."
    : `${hint}\n\nOnly a person can accept it as it is. If they should, ask with \`goal pause --as blocked\`.`;
  return { message: `The gate refused the work (${code})`, detail: `${message}\n\n${remedy}` };
}

function reviewEvidence({ reviewer, findings }: ModelReview): { reviewer: string; text: string } {
  return {
    reviewer,
    text: ["Accepted in a model's review.\n", ...findings.map((it) => `- ${it}`)].join("\n"),
  };
}

async function tryToFinish(
  runner: Runner,
  state: RunState,
  record: GoalRecord,
  conclude: Conclude,
): Promise<Objection | GoalRecord> {
  const { goal, options: { timeout, checkShell } } = runner;
  const { round, tree } = state.checked!;
  const judgement = await judgeGoal(goal, record, { timeout, checkShell, round }, tree);
  if (judgement.refusal) return answerTo(runner, state, judgement.refusal);
  const objection = await review(runner, state, record, judgement.work!) ?? await runHoldout(runner, state);
  if (objection) return objection;

  let achieved = record;
  const obstacle = await conclude(async (guards) => {
    const current = await runner.read();
    if (!runner.mayGoOn(current)) return STOPPED;
    const accepted = runner.status.review && reviewEvidence(runner.status.review);
    const prepared = await prepareFinish(goal, { timeout, checkShell, guards, judgement, review: accepted });
    if ("refusal" in prepared) return answerTo(runner, state, prepared.refusal);
    const moment = momentOf(goal.ws.system);
    achieved = seal(current, prepared.achieve(current, moment).record, moment.now);
    return {
      achieved,
      store: async () => void await goal.goals.update(goal.id, prepared.achieve, { fromFiles: true }),
    };
  });
  return obstacle ?? achieved;
}

/** Tries to finish. A setback is saved for the next prompt, and counted as the last step's failure. */
export async function finish(
  runner: Runner,
  state: RunState,
  record: GoalRecord,
  conclude: Conclude,
): Promise<Turn> {
  const outcome = await tryToFinish(runner, state, record, conclude);
  if ("goal" in outcome) return { state, achieved: outcome };
  if ("reason" in outcome) return { state, stall: outcome };
  const { message, detail, by } = outcome;
  runner.announce(message);
  runner.update({ setback: { message, detail: detail && clip(detail, DETAIL_LENGTH) } });
  const rejections = { ...state.rejections, ...by && { [by]: state.rejections[by] + 1 } };
  const proven = passCount(state.checked!.round.checks);
  return { state: withFailure({ ...state, rejections }, withoutNoise(`${message} ${detail}`), proven) };
}
