// The worker: it asks for the next step, carries it out, and asks again.
import type { RunResult } from "../../../gen/types.ts";
import { whileRunning } from "../../backlog/claims.ts";
import { REPLIED } from "../../backlog/run-state.ts";
import { linkHolds } from "../../gate/finish.ts";
import { roundFailure } from "../../gate/verdict/obstacles.ts";
import { goalItems } from "../../gate/verify.ts";
import { moveStart } from "../../gate/work/start.ts";
import { type GoalHandle, readMending } from "../../record/context.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { requireVersion } from "../../record/transitions/guards.ts";
import { GoalError } from "../../system/errors.ts";
import { isWithin } from "../../system/workspace.ts";
import { nextStep, resume, type Stall, stall, type Step } from "../loop/next-step.ts";
import { concludeRun } from "./conclude.ts";
import { confirmedCopyOf, departure, followGit, inheritedChecks, taintedPredecessor } from "./confirm.ts";
import { STOPPED } from "./request.ts";
import { type Ending, failedWith, INTERRUPTED, regressed, runResult, SWITCHED } from "./result.ts";
import { endOrphan, Runner, type RunOptions, type Surroundings } from "./runner.ts";
import type { RunState, StepResult } from "./state.ts";
import { build, check, confirmTerms, plan } from "./steps.ts";
import type { Supervisor } from "./supervisor.ts";

async function carryOut(
  runner: Runner,
  state: RunState,
  step: Step,
  record: GoalRecord,
): Promise<StepResult> {
  switch (step.do) {
    case "stall":
      return { state, stall: step };
    case "plan":
      return plan(runner, state, record);
    case "approve":
      return confirmTerms(runner, state, record, step);
    case "check":
      return check(runner, state, record);
    case "build":
      return build(runner, state, record);
    case "finish":
      return concludeRun(runner, state, record);
    default:
      await runner.move((current) => resume(current, runner.status));
      return { state };
  }
}

/** Refuses a goal that cannot be run, and gives the state in which its run begins. */
async function preflight(runner: Runner, record: GoalRecord): Promise<RunState> {
  const { goal, options, confirmed } = runner;
  const { ws } = goal;
  requireVersion(record, options.expectedResourceVersion);
  // Work that already waits for a person is not sent back again.
  const gate = runner.status.reason === "ReviewNeeded" && !runner.status.setback ? 1 : 0;
  const state = { replan: options.replan, inherited: [], rejections: { review: 0, holdout: 0, gate } };
  if (options.planOnly || record.goal.status.outcome !== "open") return state;
  const [hold] = await linkHolds(goal, record);
  if (hold) throw hold;
  if (isWithin(ws.root, ws.real(confirmed.file))) {
    ws.system.warn(
      "The confirmed ledger lies inside the workspace, where the agent can edit it. Set XDG_STATE_HOME",
    );
  }
  const ofParts = await inheritedChecks(goal, confirmed, record);
  const ofProject = (await goalItems(goal, record)).slice(record.goal.spec.ledger?.length);
  return { ...state, inherited: [...ofParts, ...ofProject], hasParts: ofParts.length > 0 };
}

async function stallWith(runner: Runner, record: GoalRecord, stalled: Stall): Promise<Ending> {
  const { goal, confirmed } = runner;
  const isRegressed = stalled.reason === "LedgerRegressed";
  if (isRegressed && runner.hasCalled && (await departure(goal, confirmed)).left) return { stall: SWITCHED };
  // A goal with no checks yet may have its criteria edited between runs, so forget the confirmed terms.
  if (!isRegressed && !record.goal.spec.ledger && !confirmed.value?.approved.length) confirmed.forget();
  return { record: await runner.move((current, moment) => stall(current, stalled, moment)), stall: stalled };
}

async function reconcile(runner: Runner, first: RunState): Promise<Ending> {
  const { options, confirmed, interruption } = runner;
  for (let state = first;;) {
    const record = await runner.read();
    if (interruption.aborted) return { record, stall: INTERRUPTED };
    const checks = state.checked && (roundFailure(state.checked.round) ? "fail" : "pass");
    const step = nextStep({
      ...options,
      ...state,
      record,
      run: runner.status,
      confirmed: confirmed.value,
      checks,
      isApproved: !!runner.approval && !state.wasSetBack,
    });
    if (step.do === "stop") return { record };
    const { state: next, stall, achieved } = await carryOut(runner, state, step, record);
    if (achieved) return { record: achieved, isNew: true };
    if (stall && stall !== STOPPED && !interruption.aborted) return stallWith(runner, record, stall);
    state = next;
  }
}

/** Whether an error means that the record no longer loads. The stall then cannot be written to it. */
function isLost(error: unknown, wasConfirmed: boolean): error is GoalError {
  const codes = [
    "ledger-regressed",
    ...wasConfirmed ? ["invalid-record", "merge-conflict", "not-found"] : [],
  ];
  return error instanceof GoalError && codes.includes(error.code);
}

async function drive(runner: Runner, record: GoalRecord): Promise<Ending> {
  const { goal, confirmed } = runner;
  if (await followGit(goal, confirmed, record)) {
    // The work that was sent back is gone, but what a person said still holds.
    const { setback } = runner.status;
    runner.update({ job: undefined, setback: setback?.message === REPLIED ? setback : undefined });
  }
  const tainted = record.goal.status.outcome === "open" && taintedPredecessor(goal, record);
  if (tainted) {
    const message = `"${tainted.id}" was superseded while an agent was working on it, and items were dropped`;
    return { record, stall: regressed(message, confirmedCopyOf(tainted)) };
  }
  const state = await preflight(runner, record);
  try {
    return await reconcile(runner, state);
  } catch (error) {
    // Read once more, so that a goal that the agent closed is marked `closedByAgent` even after an error.
    await runner.read().catch(() => {});
    if (error instanceof GoalError && error.code === "interrupted") return { stall: INTERRUPTED };
    if (!isLost(error, !!confirmed.value)) throw error;
    return {
      stall: (await departure(goal, confirmed)).left ? SWITCHED : regressed(error.message, confirmed),
    };
  }
}

/** Like `runGoal`, for a caller that holds the goal already. */
export async function driveGoal(
  goal: GoalHandle,
  options: RunOptions,
  supervisor: Supervisor,
  surroundings?: Surroundings,
): Promise<RunResult> {
  const confirmed = confirmedCopyOf(goal);
  if (confirmed.value?.agent) {
    await endOrphan(confirmed.value.agent);
    confirmed.update({ agent: undefined });
  }
  const record = await readMending(goal).catch((error) =>
    isLost(error, !!confirmed.value) ? error : Promise.reject(error)
  );
  if (record instanceof GoalError) {
    const result = runResult(
      { goal, options, supervisor, confirmed },
      { stall: regressed(record.message, confirmed) },
    );
    await supervisor.notify(goal.ws, result);
    return result;
  }

  const runner = new Runner(goal, options, supervisor, record.goal, confirmed, surroundings);
  const ending = await drive(runner, record);
  const result = runResult(runner, ending);
  runner.close(result, ending.record);
  // Do not notify for an interruption, or for a goal that was already paused or closed.
  const isNews = ending.isNew
    || (ending.stall ? result.reason !== "Interrupted" : result.question && runner.hasCalled);
  if (isNews) await supervisor.notify(goal.ws, result);
  return result;
}

/** Runs `action` as the goal's only run. */
export function holdingGoal<T>(goal: GoalHandle, action: () => Promise<T>): Promise<T> {
  return whileRunning(goal, "goal run", action);
}

/** Drives one goal until it is achieved or cannot go on. */
export function runGoal(goal: GoalHandle, options: RunOptions, supervisor: Supervisor): Promise<RunResult> {
  return holdingGoal(goal, async () => {
    // Ignore a record that does not load, since `driveGoal` reports that as a stall.
    const record = await readMending(goal).catch(() => undefined);
    const { planOnly } = options;
    if (record && !(planOnly && record.goal.spec.ledger)) {
      await moveStart(goal, { planOnly, hasLeftovers: supervisor.hasLeftovers });
    }
    try {
      const result = await driveGoal(goal, options, supervisor);
      supervisor.hasLeftovers ||= !planOnly && result.phase === "Stalled" && result.steps > 0;
      return result;
    } catch (error) {
      // Once agents have been called, whoever started the run may have left.
      if (supervisor.spent.calls > 0) {
        await supervisor.notify(goal.ws, failedWith(goal, goal.ws.failure(error)));
      }
      throw error;
    }
  });
}
