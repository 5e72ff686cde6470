import { contract } from "../../gen/commands/list.ts";
import { listing } from "../model/backlog/listing.ts";
import { catalogRoots } from "../stores/folder/roots.ts";
import { scan, SUMMARIES, warnOfBroken } from "../stores/folder/scan.ts";
import { listText } from "../views/terminal/list.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "List goals by ID",
  details: "A broken record is skipped, and named under `problems` and on stderr.",
  input: contract,
  outputs: ["outputs/goal-list"],
  effect: "read",
  examples: ["--outcome open --match parser"],
  async run(input, ws) {
    const { goals, broken } = await scan(ws, catalogRoots(ws, input.goalsRoot), SUMMARIES);
    warnOfBroken(ws, broken);
    const match = input.match?.toLowerCase();
    const chosen = goals.filter(({ id, title, outcome, execution }) =>
      outcome === (input.outcome ?? outcome) && execution === (input.execution ?? execution)
      && (!match || id.includes(match) || title.toLowerCase().includes(match))
    );
    return listing(chosen, input, broken);
  },
  text: (list, screen, { outcome, execution, match }) =>
    listText(
      list,
      screen,
      outcome || execution || match
        ? "No goal matches."
        : "No goals yet. Create one with `goal init --title TEXT`.",
    ),
});
