// Commands that show many goals.
import * as inputs from "../../../gen/commands.ts";
import { listGoals, readGraph, readyGoals } from "../../backlog/listing.ts";
import { dot, mermaid, MOST_BOXES, type Picture, pictureOf } from "../../review/pictures/picture.ts";
import { listText, treeText } from "../../review/views/list.ts";
import { statusText } from "../../review/views/status.ts";
import { GoalError } from "../../system/errors.ts";
import { defineCommand } from "./command.ts";

export const statusCommand = defineCommand({
  summary: "Show what needs you, who works on what, and what is next",
  details:
    "Each matter comes with the command that settles it. Plain `goal` prints this where there are goals.",
  input: inputs.status,
  outputs: ["outputs/status"],
  effect: "read",
  examples: ["", "--watch"],
  run: async (input, context) => (await import("../../review/status.ts")).readStatus(context, input),
  text: statusText,
  // A remote is asked less often, as each look fetches from it.
  repeatSeconds: ({ watch, remote }) => watch ? remote ? 30 : 2 : undefined,
});

export const listCommand = defineCommand({
  summary: "List goals by ID",
  details: "A broken record is skipped, and named under `problems` and on stderr.",
  input: inputs.list,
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

export const readyCommand = defineCommand({
  summary: "List the goals that can be started, the best first",
  details: "They are ordered by priority, and then by how many goals wait for each.",
  input: inputs.ready,
  outputs: ["outputs/goal-list"],
  effect: "read",
  examples: ["--limit 5"],
  run: (input, context) => readyGoals(context, input),
  text: (list, screen) => listText(list, screen, "No goal is ready. `goal status` shows what holds them."),
});

async function svg(picture: Picture): Promise<string> {
  if (picture.boxes.length <= MOST_BOXES) return (await import("../../review/pictures/svg.ts")).svg(picture);
  throw new GoalError(
    "limit-exceeded",
    `Cannot draw ${picture.boxes.length} goals: the limit is ${MOST_BOXES}`,
    "Give `goal graph --format dot` to Graphviz, or browse them with `goal report`",
  );
}

const DIAGRAMS = { mermaid, dot, svg };

export const graphCommand = defineCommand({
  summary: "Show how goals depend on each other",
  details:
    "It fails if any record is broken. Cycles and missing targets are part of the answer, not failures. "
    + "In a diagram, arrows point the way that work flows: from a prerequisite to the goal that needs it.",
  input: inputs.graph,
  outputs: ["outputs/goal-graph"],
  effect: "read",
  examples: ["", "--format mermaid", "--format svg > goals.svg"],
  run: (input, context) => readGraph(context, input.goalsRoot),
  document: (graph, { format }) =>
    format && format !== "text" ? DIAGRAMS[format](pictureOf(graph)) : undefined,
  text: treeText,
  wantsText: ({ format }) => format === "text",
});
