import { contract } from "../../../gen/commands/promote.ts";
import { promoteGoal } from "../../backlog/promote.ts";
import { referenceTo } from "../../record/format/record.ts";
import { confirmation, defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Copy a paused workspace goal into the project, to commit",
  details:
    "It refuses credentials and local paths, naming file and line. The source is left as it is, hidden by its copy.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --expected-resource-version 7"],
  run: async (input, context) => referenceTo(await promoteGoal(context, input)),
  text: confirmation("Promoted"),
});
