import { contract } from "../../gen/commands/ledger-list.ts";
import { judgeLedger } from "../app/judge.ts";
import { readGoal } from "../stores/codec/load.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { ledgerText } from "../views/terminal/ledger.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "List the items, and which are proven on this tree",
  input: contract,
  outputs: ["outputs/ledger-view"],
  argument: "goal",
  effect: "read",
  examples: ["fix-the-parser"],
  run: async (input, ws) => judgeLedger(ws, await readGoal(ws, await selectGoal(ws, input))),
  text: (ledger, screen) =>
    ledger.total > 0
      ? ledgerText(screen, ledger).trimStart()
      : "The ledger is empty. Add to it with `goal ledger add`.",
});
