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
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import type { Path, Syntax } from "./syntax.ts";

const endOf = (node: Node): number => node.offset + node.length;
const insertion = (offset: number, content: string): Edit => ({ offset, length: 0, content });

function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length === 0) return tree;
  const line = text.slice(0, errors[0].offset).split("\n").length;
  const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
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

function marginAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))![0];
}

export const json: Syntax = {
  parse(text) {
    const tree = treeOf(text);
    return tree ? getNodeValue(tree) : {};
  },

  add(text, path, value) {
    const eol = text.includes("\r\n") ? "\r\n" : "\n";
    const tree = treeOf(text);
    if (!tree) return json.add(`${text}${/[^\n]$/.test(text) ? eol : ""}{}${eol}`, path, value);

    const parent = nodeAt(tree, path.slice(0, -1));
    const last = parent.children!.at(-1);
    const label = parent.type === "object" ? `${JSON.stringify(path.at(-1))}: ` : "";
    const inside = text.slice(parent.offset, endOf(parent) - 1);
    if (last && !inside.includes("\n")) {
      return applyEdits(text, [insertion(endOf(last), `, ${label}${JSON.stringify(value)}`)]);
    }
    const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const margin = eol + marginAt(text, parent.offset);
    const entry = `\n${label}${JSON.stringify(value, null, step)}`.replaceAll("\n", margin + step);
    const hasTrailingComma = commaAfter(text, last) !== undefined;
    const closing = (hasTrailingComma ? "," : "") + (/\n\s*$/.test(inside) ? "" : margin);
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
