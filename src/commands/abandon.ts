import { contract } from "../../gen/commands/abandon.ts";
import { abandonGoal } from "../app/progress.ts";
import { onGoal } from "../app/select.ts";
import { referenceTo } from "../model/record/record.ts";
import { defineCommand } from "./command.ts";
import { confirmation } from "./confirmation.ts";

export default defineCommand({
  summary: "Close a goal for good without achieving it",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: [`fix-the-parser --reason "We are replacing the parser"`],
  run: async (input, context) =>
    referenceTo(await onGoal(context, input, (goal) => abandonGoal(goal, input))),
  text: confirmation("Abandoned"),
});
