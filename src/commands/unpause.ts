import { contract } from "../../gen/commands/unpause.ts";
import { unpause } from "../model/transitions/lifecycle.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { updateGoal } from "../stores/folder/update.ts";
import { defineCommand } from "./command.ts";
import { confirmation, referenceTo } from "./shared/reference.ts";

export default defineCommand({
  summary: "Make a paused, waiting or blocked goal active again",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser"],
  run: async (input, ws) => referenceTo(await updateGoal(ws, await selectGoal(ws, input), input, unpause)),
  text: confirmation("Now active:"),
});
