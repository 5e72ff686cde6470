import { contract } from "../../../gen/commands/unclaim.ts";
import { unclaimGoal } from "../../agents/start.ts";
import { onGoal } from "../../backlog/select.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Give a claimed goal back",

  input: contract,
  outputs: ["outputs/released-claim"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser"],
  run: (input, context) => onGoal(context, input, (goal) => unclaimGoal(goal, input)),
  text: ({ goalID, wasClaimedBy }) =>
    wasClaimedBy ? `Freed ${goalID}, which ${wasClaimedBy} held` : `${goalID} is free`,
});
