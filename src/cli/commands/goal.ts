// Commands that show one goal.
import * as inputs from "../../../gen/commands.ts";
import { onGoal, onSubject } from "../../backlog/select.ts";
import { readLedger } from "../../record/ledger.ts";
import { readLog } from "../../review/log.ts";
import { readBrief, viewGoal } from "../../review/show.ts";
import { ledgerText, logText } from "../../review/views/ledger.ts";
import { defineCommand } from "./command.ts";

export const showCommand = defineCommand({
  summary: "Show one goal: its ledger, criteria, notes and attempts",
  input: inputs.show,
  outputs: ["outputs/goal-view"],
  argument: "goal",
  effect: "read",
  examples: ["fix-the-parser", "--session-id desk"],
  run: (input, context) => onSubject(context, input, (goal, binding) => viewGoal(goal, input, binding)),
  text: async (view, screen) => (await import("../../review/views/goal.ts")).goalText(view, screen),
});

export const briefCommand = defineCommand({
  summary: "Print all that a fresh agent needs in order to go on",
  details: "Markdown, even in a pipe: under 1.5 KB for a five-item goal, and never over 8,000 characters.",
  input: inputs.brief,
  outputs: ["outputs/brief"],
  argument: "goal",
  effect: "read",
  examples: ["fix-the-parser"],
  run: (input, context) => onSubject(context, input, readBrief),
  document: ({ markdown }) => markdown,
});

export const ledgerListCommand = defineCommand({
  summary: "List the items, and which are proven on this tree",
  input: inputs.ledgerList,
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

export const logCommand = defineCommand({
  summary: "Show a goal's history, and what its checks last printed",
  details: "It runs nothing. Output is kept on this machine only, for recent rounds.",
  input: inputs.log,
  outputs: ["outputs/goal-log"],
  argument: "goal",
  csv: ["item"],
  effect: "read",
  examples: ["", "--item 08c5c01b"],
  run: (input, context) => onGoal(context, input, (goal) => readLog(goal, input)),
  text: (log, screen) => logText(screen, log),
});
