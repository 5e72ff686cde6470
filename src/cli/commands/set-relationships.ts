import { contract } from "../../../gen/commands/set-relationships.ts";
import { replaceLinks } from "../../backlog/links.ts";
import { onGoal } from "../../backlog/select.ts";
import { referenceTo } from "../../record/format/record.ts";
import { confirmation, defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Replace a goal's prerequisites, parent and predecessors",
  details:
    "Both lists are replaced, so leaving a flag out empties its list. The parent stays unless it is set or cleared.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  csv: ["dependsOn", "supersedes"],
  effect: "write",
  examples: ["ship-v2 --expected-resource-version 1 --depends-on fix-the-parser,add-export"],
  run: async (input, context) =>
    referenceTo(await onGoal(context, input, (goal) => replaceLinks(goal, input)), "."),
  text: confirmation("Linked"),
});
