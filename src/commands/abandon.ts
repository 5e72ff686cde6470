import { contract } from "../../gen/commands/abandon.ts";
import { giveUp } from "../model/transitions/lifecycle.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { updateGoal } from "../stores/folder/update.ts";
import { defineCommand } from "./command.ts";
import { warnOfLeaks } from "./shared/inputs.ts";
import { confirmation, referenceTo } from "./shared/reference.ts";

export default defineCommand({
  summary: "Close a goal for good without achieving it",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: [`fix-the-parser --reason "We are replacing the parser"`],
  async run(input, ws) {
    const closing = { outcome: "abandoned", reason: input.reason } as const;
    const dir = await selectGoal(ws, input);
    await warnOfLeaks(ws, "--reason", input.reason, { quick: true });
    return referenceTo(await updateGoal(ws, dir, input, (record, moment) => giveUp(record, closing, moment)));
  },
  text: confirmation("Abandoned"),
});
