import { contract } from "../../../gen/commands/list.ts";
import { listGoals } from "../../backlog/listing.ts";
import { listText } from "../../review/views/list.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "List goals by ID",
  details: "A broken record is skipped, and named under `problems` and on stderr.",
  input: contract,
  outputs: ["outputs/goal-list"],
  effect: "read",
  examples: ["--outcome open --match parser"],
  run: (input, context) => listGoals(context, input),
  text: (list, screen, { outcome, execution, match, state, parent, dependsOn, priority, label, assignee }) =>
    listText(
      list,
      screen,
      [outcome, execution, match, state, parent, ...dependsOn, priority, ...label, assignee].some((it) =>
          it !== undefined
        )
        ? "No goal matches."
        : "No goals yet. Create one with `goal init --title TEXT`.",
    ),
});
