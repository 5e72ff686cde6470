import { contract } from "../../../gen/commands/ready.ts";
import { readyGoals } from "../../backlog/listing.ts";
import { listText } from "../../review/views/list.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "List the goals that can be started, the best first",
  details: "They are ordered by priority, and then by how many goals wait for each.",
  input: contract,
  outputs: ["outputs/goal-list"],
  effect: "read",
  examples: ["--limit 5"],
  run: (input, context) => readyGoals(context, input),
  text: (list, screen) => listText(list, screen, "No goal is ready. `goal status` shows what holds them."),
});
