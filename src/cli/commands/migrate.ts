import { contract } from "../../../gen/commands/migrate.ts";
import { referenceTo } from "../../record/format/record.ts";
import { migrateNotes } from "../../record/migrate.ts";
import { confirmation, defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Import a folder of Markdown notes as a goal",
  details:
    "The README gives the title and the criteria. Every file is kept in a first, closed attempt, and the source is not changed.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  effect: "write",
  examples: ["--source-goal-dir notes/fix-the-parser"],
  run: async (input, context) => referenceTo(await migrateNotes(context, input)),
  text: confirmation("Imported"),
});
