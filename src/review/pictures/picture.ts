// What every picture of the goals shows, whatever its format.
import type { GoalGraph, RelationshipKind } from "../../../gen/types.ts";
import { stateWords } from "../../record/format/wording.ts";
import { oneLine, printable } from "../../system/text.ts";

/** Each state, in the order of a legend, with its line and fill colours on a light and on a dark ground. */
export const STATES = {
  achieved: { light: ["#146c39", "#ddf5e5"], dark: ["#4cc77f", "#12301f"] },
  ready: { light: ["#1f62d0", "#dfebff"], dark: ["#6fa8ff", "#14284a"] },
  working: { light: ["#0b7285", "#d8f3f8"], dark: ["#4fd0e6", "#0f2f36"] },
  waiting: { light: ["#855800", "#fdf1cf"], dark: ["#e3b341", "#352a0d"] },
  blocked: { light: ["#b8272d", "#fde3e3"], dark: ["#ff8585", "#42191b"] },
  regressed: { light: ["#b3176b", "#fde1ef"], dark: ["#ff8ac4", "#41142c"] },
  paused: { light: ["#7a48cc", "#eee5fd"], dark: ["#bb9bff", "#2a1e47"] },
  unknown: { light: ["#b0480f", "#fee7d6"], dark: ["#ffa267", "#3d2210"] },
  superseded: { light: ["#5f6875", "#eceef1"], dark: ["#9aa4b2", "#242932"] },
  abandoned: { light: ["#5f6875", "#eceef1"], dark: ["#9aa4b2", "#242932"] },
  missing: { light: ["#c62f35", "#ffffff"], dark: ["#ff8585", "#171b22"] },
};
export type Colour = keyof typeof STATES;

export interface Box {
  id: string;
  title: string;
  state: Colour;
  /** The state as it is written, with any caveats. */
  words: string;
}

/** It points the way that work flows: to the dependent, the whole or the successor. */
export interface Arrow {
  from: string;
  to: string;
  kind: RelationshipKind;
}

export interface Picture {
  boxes: Box[];
  arrows: Arrow[];
}

/** The most that are laid out. Layout recurses along chains of goals. */
export const MOST_BOXES = 2000;

export const ARROW_WORDS: Record<RelationshipKind, string> = {
  Dependency: "needed by",
  Parent: "part of",
  Supersession: "replaced by",
};

export function missingBox(id: string): Box {
  return { id, title: "No readable record", state: "missing", words: "missing" };
}

export function pictureOf({ nodes, relationships }: GoalGraph): Picture {
  const arrows = relationships.flatMap(({ relationship: kind, edges }) =>
    edges.map(({ fromGoalRef: { name: goal }, toGoalRef: { name: target } }): Arrow =>
      kind === "Parent" ? { from: goal, to: target, kind } : { from: target, to: goal, kind }
    )
  );
  const missing = new Set(
    relationships.flatMap(({ edges }) => edges.filter((it) => !it.resolved).map((it) => it.toGoalRef.name)),
  );
  return {
    boxes: [
      ...nodes.map((node) => (
        {
          id: node.goalRef.name,
          title: printable(oneLine(node.title)),
          state: node.state,
          words: stateWords(node),
        }
      )),
      ...[...missing].map(missingBox),
    ],
    arrows,
  };
}

/** The arrows that start or end at each goal. */
export function arrowsByGoal(arrows: readonly Arrow[]): (id: string) => Arrow[] {
  const [starts, ends] = [Map.groupBy(arrows, (it) => it.from), Map.groupBy(arrows, (it) => it.to)];
  return (id) => [...ends.get(id) ?? [], ...starts.get(id) ?? []];
}

/** In a label, Graphviz expands escapes such as `\N` and entities such as `&lt;`. */
function dotLabel(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;").replace(/[\ufffe\uffff]/g, "\ufffd");
}

export function dot({ boxes, arrows }: Picture): string {
  const statements = [
    "rankdir=LR",
    `node [shape=box, style="rounded,filled", fontname="Helvetica"]`,
    `edge [color="#7d8694", fontname="Helvetica", fontsize=10]`,
    ...boxes.map(({ id, title, state, words }) => {
      const [line, fill] = STATES[state].light;
      return `"${id}" [label="${dotLabel(title)}\\n${id} · ${words}", color="${line}", fillcolor="${fill}"]`;
    }),
    ...arrows.map(({ from, to, kind }) =>
      `"${from}" -> "${to}"${kind === "Dependency" ? "" : ` [style=dashed, label="${ARROW_WORDS[kind]}"]`}`
    ),
  ];
  return `digraph goals {\n${statements.map((it) => `  ${it};\n`).join("")}}`;
}

/** `$$`, `:fa-` and `\n`, which Mermaid interprets even when escaped. An invisible word joiner breaks them up. */
const SPECIAL_PAIRS = /\$(?=\$)|\\(?=n)|:(?=fa-)/g;
/** Whatever could be Markdown or HTML, and the space in `direction LR`, which is obeyed anywhere in a line. */
const SPECIAL_CHARACTERS = /[^\p{L}\p{N}\p{M} ,]|(?<=direction) /gu;

function mermaidLabel(text: string): string {
  return text.replace(SPECIAL_PAIRS, "$&\u2060").replace(
    SPECIAL_CHARACTERS,
    (char) => `#${char.codePointAt(0)};`,
  );
}

export function mermaid({ boxes, arrows }: Picture): string {
  // A goal's ID may be a keyword, such as `end`.
  const names = new Map(boxes.map(({ id }, index) => [id, `g${index}`]));
  return [
    "flowchart LR",
    ...boxes.map(({ id, title, state, words }) =>
      `${names.get(id)}("${mermaidLabel(title)}<br>${id} · ${words}"):::${state}`
    ),
    ...arrows.map(({ from, to, kind }) =>
      `${names.get(from)} ${kind === "Dependency" ? "-->" : `-.->|${ARROW_WORDS[kind]}|`} ${names.get(to)}`
    ),
    ...[...new Set(boxes.map((box) => box.state))].map((state) => {
      const [line, fill] = STATES[state].light;
      return `classDef ${state} fill:${fill},stroke:${line},color:#1b1f27`;
    }),
  ].join("\n  ");
}
