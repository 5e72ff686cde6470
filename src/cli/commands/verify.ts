import { contract } from "../../../gen/commands/verify.ts";
import type { Recheck, Verification } from "../../../gen/types.ts";
import { onGoal } from "../../backlog/select.ts";
import { roundFailure } from "../../gate/verdict/obstacles.ts";
import { recheck, recheckFailure, verifyGoal } from "../../gate/verify.ts";
import { checksText, shortened } from "../../review/views/ledger.ts";
import { plural } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Run the checks and record what they show",
  details: "Exits 0 only if every check passes. A proof lasts until a file in the tree changes.",
  input: contract,
  outputs: ["outputs/verification", "outputs/recheck"],
  argument: "goal",
  csv: ["item"],
  effect: "exec",
  examples: ["", "--item 08c5c01b --timeout 60", "fix-the-parser --no-record", "--all"],
  run: (input, context): Promise<Verification | Recheck> =>
    input.all ? recheck(context, input) : onGoal(context, input, (goal) => verifyGoal(goal, input)),
  text: (output, screen) =>
    "regressed" in output
      ? [
        ...output.regressed.map(({ goalID, items }) => screen.block(goalID, [checksText(screen, items)])),
        `${output.checked - output.regressed.length} of ${plural(output.checked, "achieved goal")} passed`,
      ].join("\n")
      : checksText(screen, output.items),
  shorten: (output) => "regressed" in output ? output : shortened(output),
  // The output has been printed already, so the failure only names the checks.
  failure: (output) =>
    "regressed" in output
      ? recheckFailure(output)
      : roundFailure({
        checks: output.items.map((check) => ({ ...check, output: "" })),
        changedPaths: output.changedPaths ?? [],
      }),
});
