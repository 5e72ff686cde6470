import { contract } from "../../gen/commands/pause.ts";
import { suspend } from "../model/transitions/lifecycle.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { updateGoal } from "../stores/folder/update.ts";
import { defineCommand } from "./command.ts";
import { warnOfLeaks } from "./shared/inputs.ts";
import { confirmation, referenceTo } from "./shared/reference.ts";

export default defineCommand({
  summary: "Stop work, keeping the reason and the next action",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: [`--as blocked --reason "No API key" --until "Ops sends one"`],
  async run(input, ws) {
    const dir = await selectGoal(ws, input);
    await warnOfLeaks(ws, "--reason", input.reason, { quick: true });
    return referenceTo(await updateGoal(ws, dir, input, (record, moment) => suspend(record, input, moment)));
  },
  text: (reference, _screen, { as }) => confirmation(`Now ${as}:`)(reference),
});
