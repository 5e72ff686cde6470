import { contract } from "../../../gen/commands/show.ts";
import { onSubject } from "../../backlog/subject.ts";
import { viewGoal } from "../../review/show.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Show one goal: its ledger, criteria, notes and attempts",
  input: contract,
  outputs: ["outputs/goal-view"],
  argument: "goal",
  effect: "read",
  examples: ["fix-the-parser", "--session-id desk"],
  run: (input, context) => onSubject(context, input, (goal, binding) => viewGoal(goal, input, binding)),
  text: async (view, screen) => (await import("../../review/views/goal.ts")).goalText(view, screen),
});
