import { contract } from "../../../gen/commands/init.ts";
import { createGoal } from "../../gate/terms/create.ts";
import { referenceTo } from "../../record/format/record.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Create a goal, with the checks that will prove it",
  details:
    "Each --item pairs with the --verify in the same position. Items can be added later, but never changed.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  csv: ["dependsOn"],
  effect: "write",
  examples: [
    `--title "Fix the parser" --item "Tests pass" --verify "npm test"`,
    `--title "Add export" --objective "Users can export CSV" --protect tests`,
    `--title "Ship it" --depends-on add-export --approval "The demo looks right"`,
  ],
  run: async (input, context) => referenceTo(await createGoal(context, input)),
  text: ({ goalID }, screen, { item }) =>
    `Created ${goalID}\n` + screen.paint(
      "dim",
      item.length > 0
        ? "Do the work, then run `goal finish`."
        : "Say what done means with `goal ledger add --item TEXT --verify COMMAND`.",
    ),
});
