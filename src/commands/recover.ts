import { contract } from "../../gen/commands/recover.ts";
import { GoalError, THE_GOAL } from "../model/base/errors.ts";
import { recover } from "../stores/folder/recovery.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Finish or discard a write that was cut short",
  input: contract,
  outputs: ["outputs/recovery"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser"],
  async run(input, ws) {
    const dir = await selectGoal(ws, input, { preferBroken: true });
    const recovery = await recover(ws, dir);
    if (recovery) return recovery;
    throw new GoalError(
      "nothing-to-recover",
      `${ws.relative(dir)}: no write is pending`,
      `Check it with \`goal doctor ${THE_GOAL}\``,
    );
  },
  text: ({ goalID, discarded, resourceVersion }) =>
    `${
      discarded ? "Discarded" : "Finished"
    } the pending write to ${goalID} (resource version ${resourceVersion})`,
});
