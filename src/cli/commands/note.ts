import { contract } from "../../../gen/commands/note.ts";
import { addNote } from "../../backlog/lifecycle.ts";
import { onGoal } from "../../backlog/select.ts";
import { referenceTo } from "../../record/format/record.ts";
import { confirmation, defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Append a note of progress; nothing is overwritten",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: [`--message "The lexer drops tabs" --next-action "Fix scanToken"`],
  run: async (input, context) => referenceTo(await onGoal(context, input, (goal) => addNote(goal, input))),
  text: confirmation("Noted on"),
});
