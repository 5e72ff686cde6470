import { ARROW_WORDS, type Picture, STATES } from "./picture.ts";

/** `$$`, `:fa-` and `\n`, which Mermaid interprets even when escaped. An invisible word joiner breaks them up. */
const SPECIAL_PAIRS = /\$(?=\$)|\\(?=n)|:(?=fa-)/g;
/** Whatever could be Markdown or HTML, and the space in `direction LR`, which is obeyed anywhere in a line. */
const SPECIAL_CHARACTERS = /[^\p{L}\p{N}\p{M} ,]|(?<=direction) /gu;

function label(text: string): string {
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
      `${names.get(id)}("${label(title)}<br>${id} · ${words}"):::${state}`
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
