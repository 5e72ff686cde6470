// Source files with tests or their settings inside.
import { fromParts, type Mixed, type Part } from "./mixed.ts";

/** Where the item that starts at `from` ends: at its semicolon, or at the brace that closes its first one. */
function itemEnd(text: string, from: number): number {
  const token = /r(#*)"[^]*?"\1|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\.)'|\/\/.*|\/\*[^]*?\*\/|[{};]/g;
  token.lastIndex = from;
  for (let depth = 0, match; (match = token.exec(text));) {
    if (match[0] === "{") depth++;
    else if (match[0] === "}" ? --depth <= 0 : match[0] === ";" && depth === 0) return token.lastIndex;
  }
  return text.length;
}

function bracedParts(text: string, start: RegExp, place: string): Part[] {
  const parts: Part[] = [];
  let position = 0;
  for (const { index } of text.matchAll(start)) {
    if (index < position) continue;
    parts.push({ text: text.slice(position, index) });
    position = itemEnd(text, index);
    if (text[position] === ",") position++;
    parts.push({ text: text.slice(index, position), place });
  }
  return [...parts, { text: text.slice(position) }];
}

/** A settings object in source code: the property that begins at each match of `start`. */
export function braced(start: RegExp): Mixed {
  return fromParts((text) => bracedParts(text, start, "defineConfig({"));
}

/** Doc comments with examples, each placed by the name of what it documents. */
function rustDoctests(text: string): Part[] {
  return text.split(/((?:^[ \t]*\/\/[/!].*\n)+)/m).map((piece, index, pieces): Part => {
    if (index % 2 === 0 || !piece.includes("```")) return { text: piece };
    if (piece.trimStart().startsWith("//!")) {
      return { text: piece, place: "module", addTo: (file) => piece + file };
    }
    const name = /\b(?:fn|struct|enum|trait|mod|type|macro_rules!) (\w+)/.exec(pieces[index + 1])?.[1]
      ?? "item";
    return { text: piece, place: name, addTo: (file) => `${file}\n${piece}mod example_${file.length} {}\n` };
  });
}

const rustItems = fromParts((text) =>
  bracedParts(text, /^[ \t]*(?:#\[.*\]\s*)*?#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)/gm, "")
    .flatMap((part) => part.place === undefined ? rustDoctests(part.text) : [part])
);
const modulesOf = (text: string): string[] =>
  [...text.matchAll(/^(?:pub\S* )?mod (\w+);/gm)].map(([, name]) => name);

export const vitestBlocks: Mixed = {
  ...fromParts((text) => bracedParts(text, /^if \(import\.meta\.vitest\)/gm, "")),
  isSource: true,
};

export const rustModules: Mixed = {
  ...rustItems,
  isSource: true,
  // Tests in a new module are compiled only if the module is declared.
  backport(start, today) {
    const grafted = rustItems.graft(start, today);
    const added = modulesOf(today).filter((name) => !new RegExp(`\\bmod ${name}\\b`).test(grafted));
    return grafted + added.map((name) => `\nmod ${name};`).join("");
  },
};

/** Docstrings with examples, each placed by the name of what it documents. */
export const pythonDoctests: Mixed = {
  isSource: true,
  onlyFor: /doctest/,
  ...fromParts((text) =>
    text.split(/(^[ \t]*r?"""[^]*?"""[ \t]*\n)/m).map((piece, index, pieces): Part => {
      if (index % 2 === 0 || !piece.includes(">>>")) return { text: piece };
      const name = [...pieces[index - 1].matchAll(/(?:def|class) \w+/g)].at(-1)?.[0];
      const header = name ? new RegExp(`${name}\\b[^]*?:[ \\t]*\\n`) : /^/;
      return {
        text: piece,
        place: name ?? "module",
        addTo: (file) => file.replace(header, (line) => line + piece),
      };
    })
  ),
};
