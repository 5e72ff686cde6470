import { contract } from "../../../gen/commands/log.ts";
import { onGoal } from "../../backlog/select.ts";
import { readLog } from "../../review/log.ts";
import { logText } from "../../review/views/ledger.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Show a goal's history, and what its checks last printed",
  details: "It runs nothing. Output is kept on this machine only, for recent rounds.",
  input: contract,
  outputs: ["outputs/goal-log"],
  argument: "goal",
  csv: ["item"],
  effect: "read",
  examples: ["", "--item 08c5c01b"],
  run: (input, context) => onGoal(context, input, (goal) => readLog(goal, input)),
  text: (log, screen) => logText(screen, log),
});
