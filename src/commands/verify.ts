import { contract } from "../../gen/commands/verify.ts";
import { onGoal } from "../app/select.ts";
import { verifyGoal } from "../app/verify.ts";
import { roundFailure } from "../model/gate/obstacles.ts";
import { checksText } from "../views/terminal/ledger.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Run the checks and record what they show",
  details: "Exits 0 only if every check passes. A proof lasts until a file in the tree changes.",
  input: contract,
  outputs: ["outputs/verification"],
  argument: "goal",
  csv: ["item"],
  effect: "exec",
  examples: ["", "--item 08c5c01b --timeout 60", "fix-the-parser --no-record"],
  run: (input, context) => onGoal(context, input, (goal) => verifyGoal(goal, input)),
  text: ({ items }, screen) => checksText(screen, items),
  // The output has been printed already, so the failure only names the checks.
  failure: ({ items, changedPaths = [] }) =>
    roundFailure({ checks: items.map((check) => ({ ...check, output: "" })), changedPaths }),
});
