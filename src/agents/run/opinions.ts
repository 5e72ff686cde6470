// The second opinions on work that has passed the gate: a model's review, and a check that the agent never sees.
import path from "path-browserify";
import type { Setback } from "../../../gen/types.ts";
import { unifiedDiff } from "../../gate/lab/changes.ts";
import { withLab } from "../../gate/lab/lab.ts";
import type { OwnWork } from "../../gate/work/own-work.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { isOwnOutput } from "../../system/files.ts";
import { redact } from "../../system/secrets/leaks.ts";
import { listSome, oneLine } from "../../system/text.ts";
import { agentFor, isPreset } from "../hosts/presets.ts";
import { parseReview } from "../loop/answers.ts";
import type { Stall } from "../loop/next-step.ts";
import { reviewPrompt } from "../loop/prompts.ts";
import { askAs, STOPPED } from "./caller.ts";
import type { Runner, RunState } from "./runner.ts";

/** Rejections are capped: each leaks something of the holdout, and a reviewer asked often enough accepts. */
const MOST_REJECTIONS = 3;

/** Why the work is not accepted. `by` is the second opinion whose rejection this counts as. */
export type Objection = (Setback | Stall) & { by?: keyof RunState["rejections"] };

/** Has the work reviewed, if there is a reviewer. The verdict is left in the run's status. */
export async function review(
  runner: Runner,
  { checked, rejections }: RunState,
  record: GoalRecord,
  work: OwnWork,
): Promise<Objection | undefined> {
  const { goal, options } = runner;
  const agent = agentFor(options, "review");
  runner.update({ review: undefined });
  if (!agent) return undefined;
  const diff = await unifiedDiff(
    (await work.changes()).filter((it) => !isOwnOutput(`${goal.ws.root}/${it.path}`)),
  );
  const asked = await askAs(runner, {
    phase: "review",
    prompt: reviewPrompt(record, diff),
    read: parseReview,
  });
  if ("stall" in asked) return asked.stall;
  const changed = await runner.changedSince(checked!.tree);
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
export async function runHoldout(runner: Runner, { rejections }: RunState): Promise<Objection | undefined> {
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
