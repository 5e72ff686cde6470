import { contract } from "../../../gen/commands/run.ts";
import type { RunResult, RunResults } from "../../../gen/types.ts";
import { runAll } from "../../agents/run/all.ts";
import { runGoal } from "../../agents/run/loop.ts";
import { Supervisor } from "../../agents/run/supervisor.ts";
import { onGoal } from "../../backlog/select.ts";
import { limitedToRoot } from "../../record/context.ts";
import { GoalError } from "../../system/errors.ts";
import { defineCommand } from "./command.ts";
import { resultsFailure, resultsText, runFailure, runText } from "./run-results.ts";

/** Any of these gives each goal a worktree, and lands its work. */
const FLEET_FLAGS = ["jobs", "into", "noLand", "setup", "remote"] as const;
/** The endings after which a dispatcher's Job should have another Pod. */
const UNSETTLED: readonly RunResult["reason"][] = ["Interrupted", "Displaced", "SetupFailed", "WorkerFailed"];

export default defineCommand({
  summary: "Drive an agent until the ledger is proven",
  details: "It plans if the ledger is empty, has each check confirmed, then builds and checks step by step. "
    + "It exits 0 only for an achieved goal. After a stall or a crash, running again resumes.",
  input: contract,
  outputs: ["outputs/run-result", "outputs/run-results"],
  argument: "goal",
  effect: "exec",
  examples: ["--agent claude", "--all --agent codex --yes --max-steps 10", "--all --jobs 4 --agent claude"],
  async run(input, context): Promise<RunResult | RunResults> {
    if (input.all && (input.goal || input.goalDir || input.expectedResourceVersion)) {
      throw new GoalError("usage", "--all cannot go with one goal's name or version", "Give only one");
    }
    const options = { ...input, planOnly: false };
    const supervisor = new Supervisor(context.ws, options);
    const fleet = FLEET_FLAGS.some((flag) => input[flag])
      ? await import("../../agents/fleet/schedule.ts")
      : undefined;
    return input.all
      ? (fleet?.runFleet ?? runAll)(limitedToRoot(context, input.goalsRoot), options, supervisor)
      : onGoal(context, input, (goal) => (fleet?.runInWorktree ?? runGoal)(goal, options, supervisor));
  },
  text: (output, screen) => "goals" in output ? resultsText(output, screen) : runText(output, screen),
  failure(output, input) {
    if ("goals" in output) return resultsFailure(output);
    return input.worker && !UNSETTLED.includes(output.reason) ? undefined : runFailure([output]);
  },
});
