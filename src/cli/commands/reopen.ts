import { contract } from "../../../gen/commands/reopen.ts";
import { onGoal } from "../../backlog/select.ts";
import { reopenGoal } from "../../gate/terms/supersede.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Take a closed goal up again, as a successor with the same terms",
  details: "Its dependents and parts move to the successor. The closed goal keeps its record.",
  input: contract,
  outputs: ["outputs/succession"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --reason \"The tab fix was reverted\""],
  run: (input, context) => onGoal(context, input, (goal) => reopenGoal(goal, input)),
  text: ({ goalID, supersedes }) => `Reopened ${supersedes} as ${goalID}`,
});
