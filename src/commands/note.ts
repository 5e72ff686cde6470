import { contract } from "../../gen/commands/note.ts";
import { GoalError } from "../model/base/errors.ts";
import { LIMITS } from "../model/base/limits.ts";
import { note } from "../model/transitions/lifecycle.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { updateGoal } from "../stores/folder/update.ts";
import { defineCommand } from "./command.ts";
import { textOrFile, warnOfLeaks } from "./shared/inputs.ts";
import { confirmation, referenceTo } from "./shared/reference.ts";

export default defineCommand({
  summary: "Append a note of progress; nothing is overwritten",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: [`--message "The lexer drops tabs" --next-action "Fix scanToken"`],
  async run(input, ws) {
    const message = textOrFile(
      ws,
      "message",
      { text: input.message, file: input.messageFile },
      LIMITS.markdownBytes,
    );
    if (message === undefined) {
      throw new GoalError("usage", "There is no note", "Give --message TEXT or --message-file FILE");
    }
    const dir = await selectGoal(ws, input);
    await warnOfLeaks(ws, "The note", message, { quick: true });
    return referenceTo(
      await updateGoal(ws, dir, input, (record, moment) => note(record, { ...input, message }, moment)),
    );
  },
  text: confirmation("Noted on"),
});
