import { contract } from "../../gen/commands/unpause.ts";
import { unpauseGoal } from "../app/editing/lifecycle.ts";
import { onGoal } from "../app/select.ts";
import { referenceTo } from "../model/record/record.ts";
import { defineCommand } from "./command.ts";
import { confirmation } from "./confirmation.ts";

export default defineCommand({
  summary: "Make a paused, waiting or blocked goal active again",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser"],
  run: async (input, context) =>
    referenceTo(await onGoal(context, input, (goal) => unpauseGoal(goal, input))),
  text: confirmation("Now active:"),
});
