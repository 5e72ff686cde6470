import { contract } from "../../../gen/commands/ledger-list.ts";
import { onGoal } from "../../backlog/select.ts";
import { readLedger } from "../../record/ledger.ts";
import { ledgerText } from "../../review/views/ledger.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "List the items, and which are proven on this tree",
  input: contract,
  outputs: ["outputs/ledger-view"],
  argument: "goal",
  effect: "read",
  examples: ["fix-the-parser"],
  run: (input, context) => onGoal(context, input, readLedger),
  text: (ledger, screen) =>
    ledger.total > 0
      ? ledgerText(screen, ledger).trimStart()
      : "The ledger is empty. Add to it with `goal ledger add`.",
});
