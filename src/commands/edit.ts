import { contract } from "../../gen/commands/edit.ts";
import { editGoal } from "../app/editing/edit.ts";
import { onGoal } from "../app/select.ts";
import { referenceTo } from "../model/record/record.ts";
import { defineCommand } from "./command.ts";
import { confirmation } from "./confirmation.ts";

export default defineCommand({
  summary: "Change a goal's links, priority, labels or assignee",
  details:
    "What is not named stays as it is. A prefix names a goal. To correct an item, use `goal supersede`.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  csv: ["dependsOn", "removeDependsOn"],
  effect: "write",
  examples: [
    "ship-v2 --depends-on fix-the-parser --priority 1",
    "ship-v2 --label backend --remove-label draft",
  ],
  run: async (input, context) => referenceTo(await onGoal(context, input, (goal) => editGoal(goal, input))),
  text: confirmation("Edited"),
});
