import type { GoalGraph, GoalList, ImportReport, ListedGoal } from "../../../gen/types.ts";
import { stateWords } from "../../record/format/wording.ts";
import type { Screen } from "../../system/screen.ts";
import { listSome, plural, repeated } from "../../system/text.ts";
import { tagWords } from "./status.ts";

function linkWords(
  { parent, dependsOn, successor, claimedBy }: ListedGoal,
  short: (id: string) => string,
): string {
  const parts = [
    claimedBy && `by ${claimedBy}`,
    successor && `now ${short(successor)}`,
    parent && `part of ${short(parent)}`,
    dependsOn && `needs ${dependsOn.map(short).join(", ")}`,
  ].filter(Boolean);
  return parts.length > 0 ? `(${parts.join("; ")})` : "";
}

export function listText(
  { goals, total, returned, offset = 0 }: GoalList,
  screen: Screen,
  whenEmpty: string,
): string {
  if (total === 0) return whenEmpty;
  const short = shortener(goals.map((goal) => goal.goalID));
  const rows = goals.map((goal) => [
    short(goal.goalID),
    screen.state(stateWords(goal)),
    goal.items ? `${goal.passed}/${goal.items}${goal.stale ? " stale" : ""}` : "-",
    [goal.title, tagWords(goal), linkWords(goal, short)].filter(Boolean).join("  "),
  ]);
  const table = screen.table(["GOAL", "STATE", "PASSED", "TITLE"], rows);
  if (returned === total) return table;
  const next = offset + returned < total ? ` For the next, add --offset ${offset + returned}.` : "";
  return `${table}\n${screen.paint("dim", `Showing ${returned} of ${total} goals.${next}`)}`;
}

/** Deeper goals start a tree of their own, so that a long chain stays on the screen. */
const DEEPEST = 6;

/** Each goal above the goals that it depends on. A goal that is met again is not expanded again. */
export function treeText(graph: GoalGraph, screen: Screen): string {
  if (graph.nodes.length === 0) return "No goals yet.";
  const [parents, dependencies, supersessions] = graph.relationships;
  const nodes = new Map(graph.nodes.map((node) => [node.goalRef.name, node]));
  const needs = Map.groupBy(dependencies.edges, (edge) => edge.fromGoalRef.name);
  const needed = new Set(dependencies.edges.map((edge) => edge.toGoalRef.name));
  const short = shortener([...nodes.keys()]);
  const shown = new Set<string>();
  const starts = [...nodes.keys()].filter((name) => !needed.has(name));
  const lines: string[] = [];

  function draw(name: string, lead: string, indent: string, depth: number): void {
    const node = nodes.get(name);
    const edges = needs.get(name) ?? [];
    const state = node ? stateWords(node) : "missing";
    const elsewhere = edges.length > 0
      && (shown.has(name) ? "(see above)" : depth === DEEPEST && "(see below)");
    const head = `${screen.paint("dim", lead)}${short(name)}  ${screen.state(state)}  `;
    const room = screen.width - screen.measure(head);
    lines.push(
      (head
        + (elsewhere ? screen.paint("dim", elsewhere) : room >= 8 ? screen.fit(node?.title ?? "", room) : ""))
        .trimEnd(),
    );
    if (elsewhere) return void starts.push(name);
    shown.add(name);
    edges.forEach(({ toGoalRef }, index) => {
      const last = index === edges.length - 1;
      draw(toGoalRef.name, indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "), depth + 1);
    });
  }

  // Goals on a cycle are needed by each other, so no start reaches them.
  for (const fallback of [undefined, ...nodes.keys()]) {
    if (fallback) starts.push(fallback);
    for (const name of starts) if (!shown.has(name)) draw(name, "", "", 0);
    starts.length = 0;
  }

  const links = (verb: string, { edges }: typeof parents) =>
    edges.map((edge) =>
      screen.wrap(
        `${edge.fromGoalRef.name} ${verb} ${edge.toGoalRef.name}${edge.resolved ? "" : " (missing)"}`,
        "  ",
      )
    );
  const cycles = graph.relationships.flatMap(({ relationship, cyclicComponents }) =>
    cyclicComponents.map(({ goalRefs }) =>
      screen.wrap(goalRefs.map(({ name }) => name).join(", "), `  ${relationship}: `)
    )
  );
  return `${lines.join("\n")}\n`
    + screen.block("Other links", [...links("is part of", parents), ...links("supersedes", supersessions)])
    + screen.block("Cycles", cycles);
}

const LONGEST = 32;

/** Gives a way to shorten long IDs. A prefix names a goal, so one is used wherever it tells these goals apart. */
function shortener(ids: readonly string[]): (id: string) => string {
  const prefix = (id: string) => id.slice(0, LONGEST - 1);
  const shared = new Set(repeated(ids.map(prefix)));
  return (id) => id.length <= LONGEST || shared.has(prefix(id)) ? id : `${prefix(id)}…`;
}

export function importText(report: ImportReport, screen: Screen): string {
  const { format, dryRun, goals, links, criteria, created, updated, unchanged, finished } = report;
  const counts = [plural(goals, "goal"), plural(links, "link"), plural(criteria, "criterion", "criteria")];
  const named = (ids: string[]) => ids.length > 0 ? `${ids.length}: ${listSome(ids, 5)}` : "";
  const outcomes = [
    [dryRun ? "To create" : "Created", named(created)],
    [dryRun ? "To update" : "Updated", named(updated)],
    ["Unchanged", unchanged > 0 ? String(unchanged) : ""],
    ["Left out", finished > 0 ? `${plural(finished, "finished task")}, which --include-done brings in` : ""],
  ] as const;
  const bullets = (lines: string[]) => lines.map((line) => screen.wrap(line, "  - "));
  const places = Object.entries(report.unplaced).map(([what, count]) => `${what} (${count})`);
  return [
    `Read ${format}: ${counts.join(", ")}\n`,
    `${screen.fields(outcomes.filter(([, text]) => text), "  ")}\n`,
    screen.block(
      "Kept as they are",
      bullets(report.kept.map(({ goalID, reason }) => `${goalID}: ${reason}`)),
    ),
    screen.block("Warnings", bullets(report.warnings)),
    screen.block("No place in a goal", [places.length > 0 && screen.wrap(places.join(", "), "  ")]),
    `\n${screen.paint("dim", dryRun ? "Nothing was written." : "See what can start with `goal ready`.")}`,
  ].join("");
}
