import { contract } from "../../gen/commands/verify.ts";
import type { Verification } from "../../gen/types.ts";
import { checkItems } from "../app/verify.ts";
import { GoalError, THE_GOAL } from "../model/base/errors.ts";
import { selectItems } from "../model/gate/items.ts";
import { roundFailure } from "../model/gate/obstacles.ts";
import { recordRound } from "../model/gate/rounds.ts";
import { ownEvidence } from "../model/record/evidence.ts";
import { goalID } from "../model/record/record.ts";
import { requireActive, requireVersion } from "../model/transitions/guards.ts";
import { readGoal } from "../stores/codec/load.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { updateGoal } from "../stores/folder/update.ts";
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
