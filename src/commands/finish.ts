import { contract } from "../../gen/commands/finish.ts";
import { finishGoal } from "../app/finish.ts";
import { onGoal } from "../app/select.ts";
import { checksText } from "../views/terminal/ledger.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Run every check again, and achieve the goal if all pass",
  details: "Otherwise it records the results, leaves the goal open and says what is missing. "
    + "Required criteria in prose need --pass and --evidence, and are recorded as asserted.",
  input: contract,
  outputs: ["outputs/achievement"],
  argument: "goal",
  csv: ["pass", "evidence"],
  effect: "exec",
  examples: ["", "--pass criterion-001 --evidence review.md"],
  run: (input, context) => onGoal(context, input, (goal) => finishGoal(goal, input)),
  text: ({ goalID, items, asserted }, screen) =>
    [
      items.length > 0 && checksText(screen, items),
      asserted.length > 0 && screen.wrap(asserted.join(", "), "  Asserted: "),
      `${screen.paint("green", "Achieved")} ${goalID}`,
    ].filter(Boolean).join("\n"),
});
