import { contract } from "../../gen/commands/run.ts";
import type { RunResult, RunResults } from "../../gen/types.ts";
import { within } from "../app/places.ts";
import { runAll } from "../app/run/all.ts";
import { runGoal } from "../app/run/loop.ts";
import { Supervisor } from "../app/run/supervisor.ts";
import { onGoal } from "../app/select.ts";
import { GoalError } from "../model/base/errors.ts";
import { listSome } from "../model/base/text.ts";
import { defineCommand } from "./command.ts";
import { runFailure, runText } from "./run-text.ts";

const resultsOf = (output: RunResult | RunResults): RunResult[] =>
  "goals" in output ? output.goals : [output];

export default defineCommand({
  summary: "Drive an agent until the ledger is proven",
  details: "It plans if the ledger is empty, has each check confirmed, then builds and checks step by step. "
    + "It exits 0 only for an achieved goal. After a stall or a crash, running again resumes.",
  input: contract,
  outputs: ["outputs/run-result", "outputs/run-results"],
  argument: "goal",
  effect: "exec",
  examples: ["--agent claude", "--all --agent codex --yes --max-steps 10"],
  run(input, context): Promise<RunResult | RunResults> {
    const options = { ...input, planOnly: false };
    const supervisor = new Supervisor(context.ws, options);
    if (!input.all) return onGoal(context, input, (goal) => runGoal(goal, options, supervisor));
    if (input.goal || input.goalDir || input.expectedResourceVersion) {
      throw new GoalError("usage", "--all cannot go with one goal's name or version", "Give only one");
    }
    return runAll(within(context, input.goalsRoot), options, supervisor);
  },
  text(output, screen) {
    const skipped = "skipped" in output && output.skipped.length > 0
      ? [`Not ready: ${listSome(output.skipped)}`]
      : [];
    return [...resultsOf(output).map((result) => runText(result, screen)), ...skipped].join("\n")
      || "No goal is open.";
  },
  failure(output) {
    if (!("goals" in output) || output.goals.length > 0 || output.skipped.length === 0) {
      return runFailure(resultsOf(output));
    }
    return new GoalError(
      "run-stalled",
      `No open goal is ready: ${listSome(output.skipped)}`,
      "`goal graph` shows what waits on what",
    );
  },
});
