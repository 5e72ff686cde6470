import { contract } from "../../../gen/commands/ledger-add.ts";
import { onGoal } from "../../backlog/select.ts";
import { addItems } from "../../gate/terms/additions.ts";
import { itemLines } from "../../review/views/ledger.ts";
import { plural } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Append items to the ledger",
  details:
    "All or nothing. It checks each command's shell syntax and runs none. An item that is already there is skipped.",
  input: contract,
  outputs: ["outputs/ledger-addition"],
  argument: "goal",
  effect: "write",
  examples: [`--item "Lint is clean" --verify "npm run lint"`, "--protect tests", "--file items.yaml"],
  run: (input, context) => onGoal(context, input, (goal) => addItems(goal, input)),
  text: ({ goalID, added, total }, screen) =>
    [
      `Added ${plural(added.length, "item")} to ${goalID}, which has ${total}`,
      ...added.flatMap((item) => itemLines(screen, item, "+")),
    ].join("\n"),
});
