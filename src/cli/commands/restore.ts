import { contract } from "../../../gen/commands/restore.ts";
import { onGoal } from "../../backlog/select.ts";
import { restoreTests } from "../../gate/restore.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Put the tests and protected files back as they were at the start",
  details:
    "New test files and all code stay, and new runner settings go. Each file that it replaces is kept.",
  input: contract,
  outputs: ["outputs/restoration"],
  argument: "goal",
  effect: "write",
  examples: ["", "--path tests/sum.test.js"],
  run: (input, context) => onGoal(context, input, (goal) => restoreTests(goal, input)),
  text: ({ restored, removed, keptIn }, screen) =>
    [
      ...restored.map((file) => `Restored ${file}`),
      ...removed.map((file) => `Removed ${file}`),
      ...keptIn ? [`What was there is kept in ${keptIn}`] : [],
    ].map((line) => screen.wrap(line, "")).join("\n") || "The tests are as they were at the start",
});
