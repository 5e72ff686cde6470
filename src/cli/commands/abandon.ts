import { contract } from "../../../gen/commands/abandon.ts";
import { abandonGoal } from "../../backlog/lifecycle.ts";
import { onGoal } from "../../backlog/select.ts";
import { listSome } from "../../system/text.ts";
import { confirmation, defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Close a goal for good without achieving it",
  input: contract,
  outputs: ["outputs/abandonment"],
  argument: "goal",
  effect: "write",
  examples: [`fix-the-parser --reason "We are replacing the parser"`],
  run: (input, context) => onGoal(context, input, (goal) => abandonGoal(goal, input)),
  text: (output) =>
    confirmation("Abandoned")(output)
    + (output.openParts ? `\nThese parts are still open: ${listSome(output.openParts)}` : ""),
});
