import { ARROW_WORDS, type Picture, STATES } from "./picture.ts";

/** In a label, Graphviz expands escapes such as `\N` and entities such as `&lt;`. */
function label(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;").replace(/[\ufffe\uffff]/g, "\ufffd");
}

export function dot({ boxes, arrows }: Picture): string {
  const statements = [
    "rankdir=LR",
    `node [shape=box, style="rounded,filled", fontname="Helvetica"]`,
    `edge [color="#7d8694", fontname="Helvetica", fontsize=10]`,
    ...boxes.map(({ id, title, state, words }) => {
      const [line, fill] = STATES[state].light;
      return `"${id}" [label="${label(title)}\\n${id} · ${words}", color="${line}", fillcolor="${fill}"]`;
    }),
    ...arrows.map(({ from, to, kind }) =>
      `"${from}" -> "${to}"${kind === "Dependency" ? "" : ` [style=dashed, label="${ARROW_WORDS[kind]}"]`}`
    ),
  ];
  return `digraph goals {\n${statements.map((it) => `  ${it};\n`).join("")}}`;
}
