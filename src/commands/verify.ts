import { contract } from "../../gen/commands/verify.ts";
import type { Verification } from "../../gen/types.ts";
import { GoalError, THE_GOAL } from "../domain/base/errors.ts";
import { selectItems } from "../domain/gate/items.ts";
import { roundFailure } from "../domain/gate/obstacles.ts";
import { recordRound } from "../domain/gate/rounds.ts";
import { ownEvidence } from "../domain/record/evidence.ts";
import { goalID } from "../domain/record/record.ts";
import { requireActive, requireVersion } from "../domain/transitions/guards.ts";
import { checkItems } from "../gate/verify.ts";
import { selectGoal } from "../store/catalog/select.ts";
import { readGoal } from "../store/read/load.ts";
import { updateGoal } from "../store/write/update.ts";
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
  async run(input, ws): Promise<Verification> {
    const dir = await selectGoal(ws, input);
    const began = await readGoal(ws, dir);
    requireVersion(began, input.expectedResourceVersion);
    if (!input.noRecord) requireActive(began);
    const items = input.item.length > 0 ? selectItems(began, input.item) : began.goal.spec.ledger;
    if (!items) {
      throw new GoalError(
        "criteria-unmet",
        `Cannot verify "${goalID(began)}": its ledger is empty`,
        `Run \`goal ledger add ${THE_GOAL} --item TEXT --verify COMMAND\``,
      );
    }
    const round = await checkItems(ws, dir, began, input, items);
    const record = input.noRecord ? began : await updateGoal(ws, dir, input, (current, moment) => {
      requireActive(current);
      return recordRound(current, began, round, moment);
    });
    return {
      goalID: goalID(record),
      resourceVersion: record.goal.metadata.resourceVersion,
      passed: !roundFailure(round),
      tree: round.tree,
      items: round.checks,
      changedPaths: round.changedPaths.length > 0 ? round.changedPaths : undefined,
      evidence: input.noRecord ? undefined : ownEvidence(record, "round").at(-1)!.path,
    };
  },
  text: ({ items }, screen) => checksText(screen, items),
  // The output has been printed already, so the failure only names the checks.
  failure: ({ items, changedPaths = [] }) =>
    roundFailure({ checks: items.map((check) => ({ ...check, output: "" })), changedPaths }),
});
