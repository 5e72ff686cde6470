import { contract } from "../../../gen/commands/start.ts";
import { startGoal } from "../../agents/start.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Claim a goal, or the best ready one, and print its brief",
  details:
    "Every worktree sees the claim. It lapses after four hours without a note, a check or another write.",
  input: contract,
  outputs: ["outputs/started-goal"],
  argument: "goal",
  effect: "write",
  examples: ["", "fix-the-parser --as reviewer --session-id desk"],
  run: (input, context) => startGoal(context, input),
  document: ({ brief }) => brief,
});
