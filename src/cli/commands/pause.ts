import { contract } from "../../../gen/commands/pause.ts";
import { pauseGoal } from "../../backlog/lifecycle.ts";
import { onGoal } from "../../backlog/select.ts";
import { referenceTo } from "../../record/format/record.ts";
import { confirmation, defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Stop work, keeping the reason and the next action",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: [`--as blocked --reason "No API key" --until "Ops sends one"`],
  run: async (input, context) => referenceTo(await onGoal(context, input, (goal) => pauseGoal(goal, input))),
  text: (reference, _screen, { as }) => confirmation(`Now ${as}:`)(reference),
});
