import { contract } from "../../gen/commands/ready.ts";
import { readyGoals } from "../app/backlog.ts";
import { listText } from "../views/terminal/list.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "List open, active goals whose prerequisites are achieved",
  input: contract,
  outputs: ["outputs/goal-list"],
  effect: "read",
  examples: ["--limit 5"],
  run: (input, context) => readyGoals(context, input),
  text: (list, screen) => listText(list, screen, "No goal is ready. `goal graph` shows what waits on what."),
});
