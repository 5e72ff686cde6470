import { contract } from "../../gen/commands/ledger-add.ts";
import { contract as ledgerFile } from "../../gen/files/ledger-file.ts";
import type { LedgerAddition, LedgerItem } from "../../gen/types.ts";
import { gatherAdditions } from "../app/additions.ts";
import { readTypedFile } from "../formats/typed-file.ts";
import { GoalError } from "../model/base/errors.ts";
import { plural } from "../model/base/text.ts";
import { appendItems, newItems } from "../model/gate/items.ts";
import { readGoal } from "../stores/codec/load.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { updateGoal } from "../stores/folder/update.ts";
import { itemLines } from "../views/terminal/ledger.ts";
import { defineCommand } from "./command.ts";
import { referenceTo } from "./shared/reference.ts";

const EXAMPLE = `[{"item": "Tests pass", "verify": "npm test"}]`;

export default defineCommand({
  summary: "Append items to the ledger",
  details:
    "All or nothing. It checks each command's shell syntax and runs none. An item that is already there is skipped.",
  input: contract,
  outputs: ["outputs/ledger-addition"],
  argument: "goal",
  effect: "write",
  examples: [`--item "Lint is clean" --verify "npm run lint"`, "--protect tests", "--file items.yaml"],
  async run(input, ws): Promise<LedgerAddition> {
    const dir = await selectGoal(ws, input);
    const others = input.file
      ? readTypedFile(ws, input.file, { contract: ledgerFile, example: EXAMPLE })
      : [];
    const hasBaseline = !!(await readGoal(ws, dir)).goal.status.baselineTree;
    const additions = await gatherAdditions(ws, input, { others, hasBaseline });
    if (additions.drafts.length === 0) {
      throw new GoalError(
        "usage",
        "There are no items to add",
        "Give --item TEXT --verify COMMAND, --file or --protect",
      );
    }
    let added: LedgerItem[] = [];
    const record = await updateGoal(ws, dir, input, (current, moment) => {
      added = newItems(current, additions.drafts);
      return appendItems(current, additions, moment);
    });
    return { ...referenceTo(record), added, total: record.goal.spec.ledger!.length };
  },
  text: ({ goalID, added, total }, screen) =>
    [
      `Added ${plural(added.length, "item")} to ${goalID}, which has ${total}`,
      ...added.flatMap((item) => itemLines(screen, item, "+")),
    ].join("\n"),
});
