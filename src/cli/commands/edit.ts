import { contract } from "../../../gen/commands/edit.ts";
import { editGoal } from "../../backlog/links.ts";
import { onGoal } from "../../backlog/select.ts";
import { referenceTo } from "../../record/format/record.ts";
import { confirmation, defineCommand } from "./command.ts";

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
