import { contract } from "../../../gen/commands/catalog.ts";
import { writeCatalog } from "../../record/catalog.ts";
import { plural } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Write the catalog file that `resume --catalog` reads",
  input: contract,
  outputs: ["outputs/written-file"],
  effect: "write",
  examples: ["--goals-root goals"],
  run: (input, context) => writeCatalog(context, input),
  text: ({ path, goals }) => `Wrote ${plural(goals, "goal")} to ${path}`,
});
