// The last step of a run: the gate, the second opinions, and then achieving the goal.
import path from "path-browserify";
import type { ErrorCode, GoalType, ModelReview, Setback } from "../../../gen/types.ts";
import { type FinishRequest, prepareFinish } from "../../gate/finish.ts";
import { judgeGoal, type Judgement, passesWith } from "../../gate/gate.ts";
import { withLab } from "../../gate/lab/lab.ts";
import { goalArguments } from "../../record/context.ts";
import { amountsTo } from "../../record/format/account.ts";
import { continuation } from "../../record/format/continuation.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { passCount } from "../../record/format/round.ts";
import { typeOf } from "../../record/format/terms.ts";
import { isProjectItem } from "../../record/settings.ts";
import { seal } from "../../record/transitions/guards.ts";
import { probeJudged } from "../../review/probing.ts";
import { reviewJudged } from "../../review/review.ts";
import { type GoalError, THE_GOAL } from "../../system/errors.ts";
import { redact } from "../../system/secrets/leaks.ts";
import { momentOf } from "../../system/system.ts";
import { clip, listSome, oneLine } from "../../system/text.ts";
import { agentFor, isPreset } from "../hosts/presets.ts";
import { type Acceptor, acceptorOf, isGrave } from "../loop/acceptance.ts";
import { parseReview } from "../loop/answers.ts";
import { type Stall, stepsTaken, withoutNoise } from "../loop/next-step.ts";
import { REASON_MARK, remedyFor, reviewPrompt } from "../loop/prompts.ts";
import { ask, STOPPED } from "./request.ts";
import type { Runner } from "./runner.ts";
import { type RunState, type StepResult, withFailure } from "./state.ts";

const DETAIL_LENGTH = 16_000;
/** Refusals that only a person can resolve, so the agent is not sent back to work. */
const FOR_A_PERSON: readonly ErrorCode[] = ["criteria-unmet", "approval-needed"];
const FOR_OTHER_GOALS: readonly ErrorCode[] = ["prerequisites-unmet", "parts-open"];
const REASON_LENGTH = 300;

/** The builder's latest reason for what it did to the tests. */
function reasonIn(record: GoalRecord): string | undefined {
  const note = continuation(record).notes.findLast(({ text }) => text.startsWith(REASON_MARK));
  return note && clip(oneLine(note.text.slice(REASON_MARK.length).trim()), REASON_LENGTH);
}

/** A suite that passes from the start can show the work once the agent adds a test. Any other such check never will. */
function mayYetShowWork({ status, confirmed }: Runner, { checked, changedFiles }: RunState): boolean {
  if (changedFiles !== undefined) return changedFiles;
  return stepsTaken(status, confirmed.value) > 0
    || checked!.round.checks.some((it) => it.tests || isProjectItem(it));
}

/** A refusal's own hint speaks to whoever runs `goal finish`, so the builder gets other advice. */
function answerTo(runner: Runner, state: RunState, record: GoalRecord, refusal: GoalError): Setback | Stall {
  const { code, message, hint } = refusal.naming(THE_GOAL, goalArguments(runner.goal));
  if (FOR_OTHER_GOALS.includes(code)) throw refusal;
  if (FOR_A_PERSON.includes(code)) return { reason: "ReviewNeeded", message };
  if (code === "nothing-proved" && !mayYetShowWork(runner, state)) {
    return { reason: "NothingToProve", message: `Passing proves nothing: ${message}` };
  }
  const remedy = remedyFor(code, typeOf(record), hint.includes("goal restore"));
  return { message: `The gate refused the work (${code})`, detail: `${message}\n\n${remedy}` };
}

/** The stall for work that is complete, and that only a person can accept. */
function awaitPerson({ findings, account }: Judgement, type: GoalType, acceptor: Acceptor): Stall {
  const what = findings.map(({ detail }) => detail).join(". ") || `It is a ${type}, ${amountsTo(account!)}`;
  const why = acceptor === "person" ? "only a person can accept this" : "there is no reviewer to accept this";
  return { reason: "ReviewNeeded", message: `The checks pass, but ${why}. ${what}` };
}

/** What the acceptance of the work adds to its finish. */
type Word = Pick<FinishRequest, "review" | "despite" | "approvedBy">;

function wordOf(
  { reviewer, findings }: ModelReview,
  { refusal }: Judgement,
  reason: string | undefined,
): Word {
  const text = ["Accepted in a model's review.\n", ...findings.map((it) => `- ${it}`)].join("\n");
  const despite = `Accepted in a model's review (${reviewer})${reason ? `, for this reason: ${reason}` : ""}`;
  return { review: { reviewer, text }, despite: refusal && despite };
}

/** Has the judged work accepted by whoever may, or says why it is not. */
async function seekAcceptance(
  runner: Runner,
  state: RunState,
  record: GoalRecord,
  judgement: Judgement,
): Promise<Objection | Word> {
  const { approval } = runner;
  if (approval && passesWith(judgement, approval)) return await runHoldout(runner, state) ?? approval;
  const [type, reason] = [typeOf(record), reasonIn(record)];
  // The person has not seen these findings yet.
  if (approval && judgement.work) return awaitPerson(judgement, type, "person");
  const acceptor = !judgement.work ? "nobody" : acceptorOf(judgement, {
    type,
    hasWork: (await judgement.work.changes()).length > 0,
    isExplained: !!reason,
    wasWarned: state.rejections.gate > 0,
  });
  if (acceptor === "nobody") {
    return {
      ...answerTo(runner, state, record, judgement.refusal!),
      by: isGrave(judgement) ? "gate" : undefined,
    };
  }
  const { goal, options, surroundings: { checking } } = runner;
  await checking(() => probeJudged(goal, record, judgement.work!, options), () => false);
  const objection = await review(runner, state, record, judgement) ?? await runHoldout(runner, state);
  if (objection) return objection;
  const accepted = runner.status.review;
  if (acceptor === "person" || (acceptor === "reviewer" && !accepted)) {
    return awaitPerson(judgement, type, acceptor);
  }
  return accepted ? wordOf(accepted, judgement, reason) : {};
}

async function tryToFinish(
  runner: Runner,
  state: RunState,
  record: GoalRecord,
): Promise<Objection | GoalRecord> {
  const { goal, options: { timeout, checkShell }, surroundings: { conclude, checking } } = runner;
  const { round, tree } = state.checked!;
  const judge = () => judgeGoal(goal, record, { timeout, checkShell, round }, tree);
  const judgement = await checking(judge, ({ refusal }) => refusal);
  const word = await seekAcceptance(runner, state, record, judgement);
  if ("message" in word) return word;

  let achieved = record;
  const obstacle = await conclude(async (landed) => {
    const current = await runner.read();
    if (!runner.mayGoOn(current)) return STOPPED;
    const prepared = await prepareFinish(goal, { ...word, timeout, checkShell, landed, judgement });
    if ("refusal" in prepared) return answerTo(runner, state, record, prepared.refusal);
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
export async function concludeRun(runner: Runner, state: RunState, record: GoalRecord): Promise<StepResult> {
  const outcome = await tryToFinish(runner, state, record);
  if ("goal" in outcome) return { state, achieved: outcome };
  if ("reason" in outcome) return { state, stall: outcome };
  const { message, detail, by } = outcome;
  runner.announce(message);
  runner.update({ setback: { message, detail: detail && clip(detail, DETAIL_LENGTH) } });
  const rejections = { ...state.rejections, ...by && { [by]: state.rejections[by] + 1 } };
  const proven = passCount(state.checked!.round.checks);
  return {
    state: withFailure(
      { ...state, rejections, wasSetBack: true },
      withoutNoise(`${message} ${detail}`),
      proven,
    ),
  };
}

// The second opinions: a model's review, and a check that the agent never sees.

/** Rejections are capped: each leaks something of the holdout, and a reviewer asked often enough accepts. */
const MOST_REJECTIONS = 3;

/** Why the work is not accepted. `by` says whose rejection this counts as. */
type Objection = (Setback | Stall) & { by?: keyof RunState["rejections"] };

/** Has the work reviewed, if there is a reviewer. The verdict is left in the run's status. */
async function review(
  runner: Runner,
  { checked, rejections }: RunState,
  record: GoalRecord,
  judgement: Judgement,
): Promise<Objection | undefined> {
  const { goal, options } = runner;
  const agent = agentFor(options, "review");
  runner.update({ review: undefined });
  if (!agent) return undefined;
  const asked = await ask(runner, {
    phase: "review",
    prompt: reviewPrompt(await reviewJudged(goal, record, judgement)),
    read: parseReview,
  });
  if ("stall" in asked) return asked.stall;
  const changed = await runner.editedSince(checked!.tree);
  if (changed.length > 0) {
    return {
      reason: "StepFailed",
      message: `Files changed during the review, so it does not count: ${listSome(changed)}`,
      hint: "Look at those files, and run again with a reviewer that only reads",
    };
  }

  const { verdict } = asked.answer;
  const findings = await Promise.all(asked.answer.findings.map((it) => redact(it, goal.ws.root)));
  // The reviewer's name is stored, so a custom command, which may hold a secret, is just called "custom".
  runner.update({ review: { reviewer: isPreset(agent) ? agent : "custom", verdict, findings } });
  runner.announce(`The reviewer ${verdict}ed the work`);
  if (verdict === "accept") return undefined;
  const list = findings.map((it) => `- ${oneLine(it)}`).join("\n");
  return rejections.review + 1 < MOST_REJECTIONS
    ? { by: "review", message: "A reviewer rejected the work", detail: list || undefined }
    : {
      reason: "ReviewRejected",
      message: `The reviewer rejected the work ${MOST_REJECTIONS} times\n${list}`,
    };
}

/**
 * Runs the holdout in a copy of the project, as it may bring in tests or leave caches that name them. Its output is
 * not even shown, because what we print may be going to a file that the agent can read.
 */
async function runHoldout(runner: Runner, { rejections }: RunState): Promise<Objection | undefined> {
  const { goal, options: { holdout, checkShell, timeout }, supervisor, interruption } = runner;
  if (!holdout) return undefined;
  runner.announce("Running the holdout");
  goal.ws.system.progress("Holdout");
  const settings = {
    root: goal.ws.root,
    env: { ...goal.ws.system.overrides, GOAL_ID: goal.id },
    timeoutSeconds: timeout,
    shell: checkShell,
    signal: interruption,
    say() {},
  };
  // A path such as `../hidden/check.sh` is meant from the user's checkout, which may not be where the work was done.
  const beside = `${path.dirname(supervisor.ws.root)}/`;
  const command = supervisor.ws.root === goal.ws.root
    ? holdout
    : holdout.replace(/(?<![\w./-])\.\.\//g, () => beside);
  const run = await withLab({ root: goal.ws.root }, (lab) => lab.run(command, {}, settings))
    .catch((error) => interruption.aborted ? undefined : Promise.reject(error));
  if (!run) return STOPPED;
  if (run.result === "pass") return undefined;
  runner.announce("The holdout failed");
  if (run.result === "not-run") {
    const hint = "Correct --holdout, which runs in a copy of the project, then run again";
    return { reason: "HoldoutFailed", message: "The holdout could not be started", hint };
  }
  return rejections.holdout + 1 < MOST_REJECTIONS
    ? {
      by: "holdout",
      message:
        "A holdout check, which you cannot see, failed. Meet the objective itself, and not just the visible checks",
    }
    : {
      reason: "HoldoutFailed",
      message: `The visible checks pass, but the holdout failed ${MOST_REJECTIONS} times`,
    };
}
