import { contract } from "../../gen/commands/note.ts";
import { addNote } from "../app/editing/lifecycle.ts";
import { onGoal } from "../app/select.ts";
import { referenceTo } from "../model/record/record.ts";
import { defineCommand } from "./command.ts";
import { confirmation } from "./confirmation.ts";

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
