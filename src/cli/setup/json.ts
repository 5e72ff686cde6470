// JSON with comments. The library's own `modify` reformats neighbouring lines and moves or drops their comments,
// so the edits are worked out here, from its tree.
import {
  applyEdits,
  createScanner,
  type Edit,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  visit,
} from "jsonc-parser";
import type { Path } from "../../system/formats/conform.ts";
import { errorWords } from "../../system/formats/jsonc-error.ts";

/** Reads and edits one format of settings file. An edit leaves the rest of the text as it was. */
export interface Syntax {
  /** Throws a SyntaxError that says where. A file with no content is an empty mapping. */
  parse(text: string): unknown;
  /** Adds a last entry to the mapping or list that `path` leads through. */
  add(text: string, path: Path, value: unknown): string;
  remove(text: string, path: Path): string;
  countComments(text: string): number;
}

const endOf = (node: Node): number => node.offset + node.length;
const insertion = (offset: number, content: string): Edit => ({ offset, length: 0, content });

function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length === 0) return tree;
  const line = text.slice(0, errors[0].offset).split("\n").length;
  const cause = errorWords(errors[0]);
  throw new SyntaxError(`line ${line} is not valid JSON: ${cause}`);
}

/** Of a repeated key, the last counts, as it does for the hosts. */
function nodeAt(tree: Node, path: Path): Node {
  return path.reduce(
    (node, key) =>
      typeof key === "number"
        ? node.children![key]
        : node.children!.findLast((it) => it.children![0].value === key)!.children![1],
    tree,
  );
}

/** Where the comma that follows `node` lies, if there is one. */
function commaAfter(text: string, node: Node | undefined): number | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

const WIDTH = 80;

/** JSON as Prettier lays it out, which differs from `JSON.stringify` in keeping short lists on one line. */
export function prettyJson(value: unknown, step = "  ", margin = "", label = ""): string {
  return `${label}${JSON.stringify(value, null, step)}`.replace(/^/gm, margin).replace(
    /^(.*\[)\n((?:\s*".*\n)+?)\s*(\],?)$/gm,
    (list, opening: string, items: string, closing: string) => {
      const line = opening + items.trim().replace(/\n\s*/g, " ") + closing;
      return line.length <= WIDTH ? line : list;
    },
  );
}

const stepOf = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
const eolOf = (text: string): string => text.includes("\r\n") ? "\r\n" : "\n";
const lineAt = (text: string, offset: number): string =>
  /.*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))![0];

const marginAt = (text: string, offset: number): string => /^[ \t]*/.exec(lineAt(text, offset))![0];

/** Gives each entry a line of its own, in every mapping or list along `path` that Prettier has put on one line. */
function unfold(text: string, path: Path): string {
  const outer = path.length > 0 ? unfold(text, path.slice(0, -1)) : text;
  const node = nodeAt(treeOf(outer)!, path);
  const entries = (node.children ?? []).map((child) => outer.slice(child.offset, endOf(child)));
  const [open, close] = node.type === "object" ? ["{ ", " }"] : ["[", "]"];
  const source = outer.slice(node.offset, endOf(node));
  if (entries.length === 0 || /\n|\{"/.test(source) || source !== open + entries.join(", ") + close) {
    return outer;
  }
  const margin = eolOf(outer) + marginAt(outer, node.offset);
  const lines = entries.map((entry) => margin + stepOf(outer) + entry).join(",");
  const content = open.trim() + lines + margin + close.trim();
  return applyEdits(outer, [{ offset: node.offset, length: node.length, content }]);
}

/** Makes room at the end of the mapping or list at `path`, so that a file in Prettier's layout stays in it. */
function withRoom(text: string, path: Path): string {
  const unfolded = unfold(text, path);
  const parent = nodeAt(treeOf(unfolded)!, path);
  const last = parent.children!.at(-1);
  // The comma that the last entry is about to get may make its line too long.
  if (!last || lineAt(unfolded, last.offset).length !== WIDTH) return unfolded;
  return unfold(unfolded, [
    ...path,
    last.type === "property" ? last.children![0].value : parent.children!.length - 1,
  ]);
}

export const json: Syntax = {
  parse(text) {
    const tree = treeOf(text);
    return tree ? getNodeValue(tree) : {};
  },

  add(given, path, value) {
    const eol = eolOf(given);
    if (!treeOf(given)) return json.add(`${given}${/[^\n]$/.test(given) ? eol : ""}{}${eol}`, path, value);

    const text = withRoom(given, path.slice(0, -1));
    const parent = nodeAt(treeOf(text)!, path.slice(0, -1));
    const last = parent.children!.at(-1);
    const label = parent.type === "object" ? `${JSON.stringify(path.at(-1))}: ` : "";
    const inside = text.slice(parent.offset, endOf(parent) - 1);
    if (last && !inside.includes("\n")) {
      return applyEdits(text, [insertion(endOf(last), `, ${label}${JSON.stringify(value)}`)]);
    }
    const [step, margin] = [stepOf(text), marginAt(text, parent.offset)];
    const entry = `\n${prettyJson(value, step, margin + step, label)}`.replaceAll("\n", eol);
    const hasTrailingComma = commaAfter(text, last) !== undefined;
    const closing = (hasTrailingComma ? "," : "") + (/\n\s*$/.test(inside) ? "" : eol + margin);
    const longer = applyEdits(text, [insertion(parent.offset + inside.trimEnd().length, entry + closing)]);
    return last && !hasTrailingComma ? applyEdits(longer, [insertion(endOf(last), ",")]) : longer;
  },

  remove(text, path) {
    const value = nodeAt(treeOf(text)!, path);
    const node = value.parent!.type === "property" ? value.parent! : value;
    const siblings = node.parent!.children!;
    const comma = commaAfter(text, node) ?? commaAfter(text, siblings[siblings.indexOf(node) - 1]);
    // The line break before the entry goes with it, unless what follows would then join a comment.
    const endsLine = /^,?[ \t]*\r?\n/.test(text.slice(endOf(node)));
    const offset = text.slice(0, node.offset).search(endsLine ? /\s*$/ : /[ \t]*$/);
    return applyEdits(text, [
      { offset, length: endOf(node) - offset, content: "" },
      ...comma === undefined ? [] : [{ offset: comma, length: 1, content: "" }],
    ]);
  },

  countComments(text) {
    let count = 0;
    visit(text, { onComment: () => void count++ });
    return count;
  },
};
