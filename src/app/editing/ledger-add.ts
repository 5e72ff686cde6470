import { contract as ledgerFile } from "../../../gen/files/ledger-file.ts";
import type { LedgerAddInput, LedgerAddition } from "../../../gen/types.ts";
import { readTypedFile } from "../../formats/typed-file.ts";
import { GoalError } from "../../model/base/errors.ts";
import { appendItems, newItems } from "../../model/gate/items.ts";
import { referenceTo } from "../../model/record/record.ts";
import type { GoalHandle } from "../context.ts";
import { markStart } from "../proving/start-point.ts";
import { gatherAdditions } from "./additions.ts";

const EXAMPLE = `[{"item": "Tests pass", "verify": "npm test"}]`;

export async function addItems(goal: GoalHandle, input: LedgerAddInput): Promise<LedgerAddition> {
  const { ws } = goal;
  const typed = input.file
    ? readTypedFile(ws, input.file, { contract: ledgerFile, example: EXAMPLE })
    : [];
  const hasBaseline = !!(await goal.goals.read(goal.id)).goal.status.baselineTree;
  const additions = await gatherAdditions(ws, input, { typed, hasBaseline });
  if (additions.drafts.length === 0) {
    throw new GoalError(
      "usage",
      "There are no items to add",
      "Give --item TEXT --verify COMMAND, --file or --protect",
    );
  }
  const { record, result: added } = await goal.goals.update(goal.id, (current, moment) => ({
    record: appendItems(current, additions, moment),
    result: newItems(current, additions.drafts),
  }), input);
  await markStart(goal, additions.present);
  return { ...referenceTo(record), added, total: record.goal.spec.ledger!.length };
}
