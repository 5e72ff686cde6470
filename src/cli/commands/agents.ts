// Commands that drive agents.
import * as inputs from "../../../gen/commands.ts";
import type { ImportReport, PlanInput, RunInput, RunResult, RunResults } from "../../../gen/types.ts";
import { dispatch, plannedJobs } from "../../agents/cluster/dispatch.ts";
import { runAll } from "../../agents/fleet/in-place.ts";
import { isPreset } from "../../agents/hosts/presets.ts";
import { planAll, splitGoal } from "../../agents/plan.ts";
import { runGoal } from "../../agents/run/loop.ts";
import { Supervisor } from "../../agents/run/supervisor.ts";
import { onGoal } from "../../backlog/select.ts";
import { limitedToRoot } from "../../record/context.ts";
import { readSettings, SETTINGS_FILE } from "../../record/settings.ts";
import { itemLines } from "../../review/views/ledger.ts";
import { spendWords } from "../../review/views/status.ts";
import { GoalError } from "../../system/errors.ts";
import type { Screen } from "../../system/screen.ts";
import { listSome, oneLine, plural, printable } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import { defineCommand } from "./command.ts";

function runText(result: RunResult, screen: Screen): string {
  const { goalID, phase, reason, steps, spent, review, caveats = [], commit, branch, pullRequest } = result;
  if (result.items) {
    const lines = result.items.flatMap((item) => itemLines(screen, item, "○"));
    return [`Planned ${goalID} (${result.type})`, ...lines].join("\n");
  }
  const summary = [
    goalID,
    commit && `as ${commit.slice(0, 12)}`,
    pullRequest ? `in ${pullRequest}` : branch && `on ${branch}`,
    (steps > 0 || !pullRequest) && `after ${plural(steps, "step")}`,
    spent?.tokens && `(${spendWords(spent)})`,
  ].filter(Boolean).join(" ");
  if (phase !== "Converged") return `${screen.paint("yellow", "Stalled")} ${summary}: ${reason}`;
  const reviewed = review?.verdict === "accept" ? `, accepted in a model's review (${review.reviewer})` : "";
  const verb = pullRequest && branch ? "Proved" : "Achieved";
  const headline = caveats.length > 0
    ? screen.paint("yellow", `${verb} with ${plural(caveats.length, "caveat")}:`)
    : screen.paint("green", verb);
  const details = caveats.map(({ kind, detail }) => `\n  ${kind}: ${printable(detail)}`);
  return `${headline} ${summary}${reviewed}${details.join("")}`;
}

function runFailure(results: readonly RunResult[]): GoalError | undefined {
  const stalled = results.filter(({ phase }) => phase === "Stalled");
  if (stalled.length === 0) return undefined;
  const lines = stalled.map(({ goalID, message }) => results.length > 1 ? `${goalID}: ${message}` : message);
  return new GoalError(
    stalled[0].reason === "Interrupted" ? "interrupted" : "run-stalled",
    lines.join("\n"),
    stalled[0].hint!,
  );
}

// How a run of many goals is shown, and when it counts as a failure.

/** How many skipped goals are listed with a reason. Any more are only counted. */
const MOST_EXPLAINED = 20;

function skippedWords({ skipped, whySkipped }: RunResults): string {
  if (!whySkipped) return ` ${listSome(skipped)}`;
  const lines = skipped.slice(0, MOST_EXPLAINED).map((id) => `\n  ${id}: ${whySkipped[id]}`);
  return lines.join("")
    + (skipped.length > lines.length ? `\n  and ${skipped.length - lines.length} more` : "");
}

function resultsText(output: RunResults, screen: Screen): string {
  const skipped = output.skipped.length > 0 ? [`Not ready:${skippedWords(output)}`] : [];
  return [...output.goals.map((result) => runText(result, screen)), ...skipped].join("\n")
    || "No goal is open.";
}

function resultsFailure(output: RunResults): GoalError | undefined {
  if (output.goals.length > 0 || output.skipped.length === 0) return runFailure(output.goals);
  return new GoalError(
    "run-stalled",
    `No open goal is ready:${skippedWords(output)}`,
    "`goal status` shows what each needs",
  );
}

/** The agent that was given, or else that of the settings. */
async function chooseAgent(ws: Workspace, given: string | undefined): Promise<string> {
  const agent = given ?? (await readSettings(ws)).agent;
  if (!agent) {
    const hint =
      `Give --agent claude, codex, gemini or a shell command, or set \`agent\` in ${SETTINGS_FILE}`;
    throw new GoalError("usage", "No agent is named", hint);
  }
  if (!given && !isPreset(agent)) ws.system.say(`The agent, from ${SETTINGS_FILE}: ${oneLine(agent)}`);
  return agent;
}

function requireOneOrAll({ all, goal, goalDir, expectedResourceVersion }: PlanInput | RunInput): void {
  if (all && (goal || goalDir || expectedResourceVersion)) {
    throw new GoalError("usage", "--all cannot go with one goal's name or version", "Give only one");
  }
}

export const planCommand = defineCommand({
  summary: "Have an agent turn the objective into ledger items, or into parts",
  details:
    "The planning step of `goal run`, alone. It runs no check, and adds the project's suite to those planned. "
    + "A goal that has items, or with --split parts, is planned again only with --replan.",
  input: inputs.plan,
  outputs: ["outputs/run-result", "outputs/run-results", "outputs/import-report"],
  argument: "goal",
  effect: "exec",
  examples: ["--agent claude", "--all --agent claude", "--split --agent claude"],
  async run(input, context): Promise<RunResult | RunResults | ImportReport> {
    requireOneOrAll(input);
    if (input.all && input.split) {
      throw new GoalError("usage", "--all cannot go with --split", "Give only one");
    }
    const agent = await chooseAgent(context.ws, input.planner ?? input.agent);
    const options = { ...input, agent, planOnly: true, yes: false, maxSteps: 0, timeout: 0 };
    const supervisor = new Supervisor(context.ws, options);
    if (input.all) return planAll(limitedToRoot(context, input.goalsRoot), options, supervisor);
    return onGoal<RunResult | ImportReport>(
      context,
      input,
      (goal) => (input.split ? splitGoal : runGoal)(goal, options, supervisor),
    );
  },
  text(output, screen) {
    if ("skipped" in output) return resultsText(output, screen);
    if ("phase" in output) return runText(output, screen);
    return [`Created ${plural(output.created.length, "part")}`, ...output.created.map((id) => `  ${id}`)]
      .join("\n");
  },
  failure: (output) =>
    "created" in output ? undefined : runFailure("goals" in output ? output.goals : [output]),
});

/** Any of these gives each goal a workplace, and lands its work. */
const FLEET_FLAGS = ["jobs", "into", "noLand", "setup", "remote"] as const;
/** The endings after which a dispatcher's Job should have another Pod. */
const UNSETTLED: readonly RunResult["reason"][] = ["Interrupted", "Displaced", "SetupFailed", "WorkerFailed"];

export const runCommand = defineCommand({
  summary: "Drive an agent until the ledger is proven",
  details: "It plans if the ledger is empty, has each check confirmed, then builds and checks step by step. "
    + "It exits 0 only for an achieved goal. After a stall or a crash, running again resumes.",
  input: inputs.run,
  outputs: ["outputs/run-result", "outputs/run-results"],
  argument: "goal",
  effect: "exec",
  examples: [
    "--agent claude",
    "--all --agent codex --yes --max-steps 10",
    "--all --jobs 4 --agent claude",
    "--all --pr",
  ],
  async run(input, context): Promise<RunResult | RunResults> {
    requireOneOrAll(input);
    const implied = input.pr && { remote: input.remote ?? "origin", noLand: true };
    const options = {
      ...input,
      ...implied,
      agent: await chooseAgent(context.ws, input.agent),
      planOnly: false,
    };
    const pulls = input.pr ? new (await import("../../agents/pulls/delivery.ts")).PullRequests() : undefined;
    const supervisor = new Supervisor(context.ws, options);
    const fleet = FLEET_FLAGS.some((flag) => options[flag])
      ? await import("../../agents/fleet/run.ts")
      : undefined;
    return input.all
      ? (fleet?.runFleet ?? runAll)(
        limitedToRoot(context, input.goalsRoot),
        options,
        supervisor,
        undefined,
        pulls,
      )
      : onGoal(
        context,
        input,
        (goal) =>
          fleet?.runInWorkplace(goal, options, supervisor, pulls) ?? runGoal(goal, options, supervisor),
      );
  },
  text: (output, screen) => "goals" in output ? resultsText(output, screen) : runText(output, screen),
  failure(output, input) {
    if ("goals" in output) return resultsFailure(output);
    return input.worker && !UNSETTLED.includes(output.reason) ? undefined : runFailure([output]);
  },
});

export const dispatchCommand = defineCommand({
  summary: "Run the ready goals as Kubernetes Jobs",
  details:
    "Each Job clones the remote, and runs and lands one goal. The cluster is the current context of `kubectl`. "
    + "It keeps no state, so it can be stopped and started again. It exits 0 if every goal that it took was achieved.",
  input: inputs.dispatch,
  outputs: ["outputs/run-results"],
  effect: "exec",
  examples: ["--image IMAGE --agent claude --remote origin --jobs 8 --template deploy/template.yaml"],
  async run(given, context): Promise<RunResults> {
    const input = { ...given, agent: await chooseAgent(context.ws, given.agent) };
    return input.dryRun ? plannedJobs(context, input) : dispatch(context, input);
  },
  document: ({ manifests }) => manifests,
  text: resultsText,
  failure: (output) => output.manifests ? undefined : resultsFailure(output),
});
