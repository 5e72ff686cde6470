import { contract } from "../../gen/commands/ready.ts";
import { unblocked } from "../model/backlog/graph.ts";
import { listing } from "../model/backlog/listing.ts";
import { catalogRoots } from "../stores/folder/roots.ts";
import { scan, SUMMARIES, warnOfBroken } from "../stores/folder/scan.ts";
import { listText } from "../views/terminal/list.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "List open, active goals whose prerequisites are achieved",
  input: contract,
  outputs: ["outputs/goal-list"],
  effect: "read",
  examples: ["--limit 5"],
  async run(input, ws) {
    const { goals, broken } = await scan(ws, catalogRoots(ws, input.goalsRoot), SUMMARIES);
    warnOfBroken(ws, broken);
    return listing(unblocked(goals).filter((goal) => goal.execution === "active"), input, broken);
  },
  text: (list, screen) => listText(list, screen, "No goal is ready. `goal graph` shows what waits on what."),
});
