import { contract } from "../../../gen/commands/plan.ts";
import type { ImportReport, RunResult } from "../../../gen/types.ts";
import { runGoal } from "../../agents/run/loop.ts";
import { Supervisor } from "../../agents/run/supervisor.ts";
import { onGoal } from "../../backlog/select.ts";
import { itemLines } from "../../review/views/ledger.ts";
import { GoalError } from "../../system/errors.ts";
import { plural } from "../../system/text.ts";
import { defineCommand } from "./command.ts";
import { runFailure, runText } from "./run-results.ts";

export default defineCommand({
  summary: "Have an agent turn the objective into ledger items, or into parts",
  details:
    "The planning step of `goal run`, alone. It runs no check. A goal that has items, or with --split parts, is planned again only with --replan.",
  input: contract,
  outputs: ["outputs/run-result", "outputs/import-report"],
  argument: "goal",
  effect: "exec",
  examples: ["--agent claude", "--split --agent claude"],
  run(input, context) {
    const agent = input.planner ?? input.agent;
    if (!agent) {
      throw new GoalError(
        "usage",
        "There is no planner",
        "Give --agent claude, codex, gemini or a shell command",
      );
    }
    const options = { ...input, agent, planOnly: true, yes: false, maxSteps: 0, timeout: 0 };
    return onGoal<RunResult | ImportReport>(context, input, async (goal) =>
      input.split
        ? (await import("../../agents/split.ts")).splitGoal(goal, options)
        : runGoal(goal, options, new Supervisor(context.ws, options)));
  },
  text(result, screen) {
    if ("created" in result) {
      return [`Created ${plural(result.created.length, "part")}`, ...result.created.map((id) => `  ${id}`)]
        .join("\n");
    }
    return result.items
      ? [`Planned ${result.goalID}`, ...result.items.flatMap((item) => itemLines(screen, item, "○"))].join(
        "\n",
      )
      : runText(result, screen);
  },
  failure: (result) => "created" in result ? undefined : runFailure([result]),
});
