import { contract } from "../../gen/commands/graph.ts";
import { analyze } from "../domain/catalog/graph.ts";
import { catalogRoots } from "../store/catalog/roots.ts";
import { CHECKED_SUMMARIES, refuseBroken, scan } from "../store/catalog/scan.ts";
import { treeText } from "../views/terminal/tree.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Show how goals depend on each other",
  details:
    "It fails if any record is broken. Cycles and missing targets are part of the answer, not failures.",
  input: contract,
  outputs: ["outputs/goal-graph"],
  effect: "read",
  examples: ["", "--format mermaid"],
  async run(input, ws) {
    const { goals, broken } = await scan(ws, catalogRoots(ws, input.goalsRoot), CHECKED_SUMMARIES);
    refuseBroken(broken);
    return analyze(goals);
  },
  text: treeText,
  wantsText: ({ format }) => format === "text",
});
