import { contract } from "../../../gen/commands/graph.ts";
import { readGraph } from "../../backlog/listing.ts";
import { dot, mermaid, MOST_BOXES, type Picture, pictureOf } from "../../review/pictures/picture.ts";
import { treeText } from "../../review/views/list.ts";
import { GoalError } from "../../system/errors.ts";
import { defineCommand } from "./command.ts";

async function svg(picture: Picture): Promise<string> {
  if (picture.boxes.length <= MOST_BOXES) return (await import("../../review/pictures/svg.ts")).svg(picture);
  throw new GoalError(
    "limit-exceeded",
    `Cannot draw ${picture.boxes.length} goals: the limit is ${MOST_BOXES}`,
    "Give `goal graph --format dot` to Graphviz, or browse them with `goal report`",
  );
}

const DIAGRAMS = { mermaid, dot, svg };

export default defineCommand({
  summary: "Show how goals depend on each other",
  details:
    "It fails if any record is broken. Cycles and missing targets are part of the answer, not failures. "
    + "In a diagram, arrows point the way that work flows: from a prerequisite to the goal that needs it.",
  input: contract,
  outputs: ["outputs/goal-graph"],
  effect: "read",
  examples: ["", "--format mermaid", "--format svg > goals.svg"],
  run: (input, context) => readGraph(context, input.goalsRoot),
  document: (graph, { format }) =>
    format && format !== "text" ? DIAGRAMS[format](pictureOf(graph)) : undefined,
  text: treeText,
  wantsText: ({ format }) => format === "text",
});
