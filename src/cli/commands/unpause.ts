import { contract } from "../../../gen/commands/unpause.ts";
import { unpauseGoal } from "../../backlog/lifecycle.ts";
import { onGoal } from "../../backlog/select.ts";
import { referenceTo } from "../../record/format/record.ts";
import { confirmation, defineCommand } from "./command.ts";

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
