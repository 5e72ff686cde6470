import { contract } from "../../../gen/commands/approve.ts";
import { onGoal } from "../../backlog/select.ts";
import { approveGoal } from "../../review/approve.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Give a person's word on a goal's approvals and caveats",
  details:
    "It shows what is being approved, needs a terminal, refuses in an agent's shell, and records your git identity. That stops a careless agent, not a forger.",
  input: contract,
  outputs: ["outputs/approved-goal"],
  argument: "goal",
  effect: "write",
  examples: ["ship-v2"],
  run: (input, context) => onGoal(context, input, approveGoal),
  text: ({ goalID, approval }) => `Approved ${goalID} as ${approval.by}`,
});
