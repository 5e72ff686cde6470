import { contract } from "../../../gen/commands/attach.ts";
import { onGoal } from "../../backlog/select.ts";
import { attachSession } from "../../backlog/sessions.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Point an agent session at a goal",
  details:
    "The goal itself is not changed. The session's hooks then bring back its brief, and hold it to the work.",
  input: contract,
  outputs: ["records/goal-session-binding"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --session-id desk"],
  run: (input, context) => onGoal(context, input, (goal) => attachSession(goal, input)),
  text: ({ metadata, status }) => `Attached the session ${metadata.name} to ${status.goalID}`,
});
