// Reading the Markdown that people and other tools write. Text is taken from the source, markup and all.
import { fromMarkdown } from "mdast-util-from-markdown";
import { trim } from "../../system/text.ts";

export type Block = ReturnType<typeof fromMarkdown>["children"][number];

// The parser takes quadratic time on deep nesting and on unclosed inline marks. It only has to find the blocks, so
// it is shown a letter in place of a mark that nests too deeply, and reads no inline marks.
const TOO_DEEP = /^((?:[ \t]*(?:>|(?:[-*+]|\d{1,9}[.)])[ \t])){16}[ \t]*)\S/gm;
const INLINE = [
  "attention",
  "autolink",
  "codeText",
  "htmlText",
  "labelStartImage",
  "labelStartLink",
  "labelEnd",
];
const BLOCKS_ONLY = { extensions: [{ disable: { null: INLINE } }] };

/** A document's blocks, and ways to get their text back. */
export class Markdown {
  readonly blocks: Block[];
  private readonly source: string;

  constructor(text: string) {
    this.source = text.replace(/^( *(?:[-*+]|#+|\d+[.)]))\u00a0/gm, "$1 ");
    this.blocks = fromMarkdown(this.source.replace(TOO_DEEP, "$1x"), BLOCKS_ONLY).children;
  }

  textOf(nodes: readonly Block[]): string {
    return nodes.length > 0
      ? this.source.slice(nodes[0].position!.start.offset, nodes[nodes.length - 1].position!.end.offset)
      : "";
  }

  unwrapped(nodes: readonly Block[]): string {
    return trim(this.textOf(nodes).split("\n").map(trim).join(" "));
  }

  /** The items of the lists among `blocks`, without their checkboxes. Nested items stay with their parent. */
  items(blocks: readonly Block[] = this.blocks): string[] {
    const items = blocks.flatMap((block) => block.type === "list" ? block.children : []);
    return items.map((item) => trim(this.itemLines(item.children, 0).join("\n"))).filter(Boolean);
  }

  /** An item's blocks, unwrapped, and its nested items, one to a line. */
  private itemLines(blocks: readonly Block[], depth: number): string[] {
    return blocks.flatMap((block, index) => {
      if (block.type === "list") {
        return block.children.flatMap((item) => this.itemLines(item.children, depth + 1));
      }
      if (block.type === "code" && index > 0) return [];
      const indent = "  ".repeat(Math.max(0, depth - 1)) + (depth === 0 ? "" : index === 0 ? "- " : "  ");
      return [indent + this.unwrapped([block]).replace(/^\[[ xX]\](\s+|$)/, "")];
    });
  }
}

/** Splits off YAML front matter. Blank lines take its place in the body, so that line numbers hold. */
export function splitFrontMatter(text: string): { matter?: string; body: string } {
  const found = /^(\s*)---[ \t]*\n(\s*(?:#.*\n\s*)*["']?[\w-]+["']? *:.*\n(?:.*\n)*?)---[ \t]*(\n|$|(?=#))/
    .exec(
      text,
    );
  if (!found) return { body: text };
  return {
    matter: `${found[1]}\n${found[2]}`,
    body: found[0].replace(/.+/g, "") + text.slice(found[0].length),
  };
}

export interface Section {
  /** 0 for the text before the first heading. */
  depth: number;
  heading: string;
  /** Up to the next heading that starts a section. */
  body: string;
}

/** Splits at `#` headings of at most `deepest` levels, outside code fences. It is far quicker than a full parse. */
export function sections(text: string, deepest: number): Section[] {
  const found = [{ depth: 0, heading: "", lines: [] as string[] }];
  let fence: string | undefined;
  for (const line of text.split("\n")) {
    const [, marks, rest] = /^\s*(`{3,}|~{3,})([^`]*)$/.exec(line) ?? [];
    if (marks && !fence) fence = marks;
    else if (fence && marks?.startsWith(fence) && !trim(rest)) fence = undefined;
    const [, hashes, heading] = !fence && /^ {0,3}(#{1,6})\s(.*)/.exec(line) || [];
    if (hashes && hashes.length <= deepest) {
      found.push({ depth: hashes.length, heading: trim(heading).replace(/\s+/g, " "), lines: [] });
    } else found[found.length - 1].lines.push(line);
  }
  return found.map(({ depth, heading, lines }) => ({ depth, heading, body: trim(lines.join("\n")) }));
}

/** Joins the parts of an objective. One with no text is left out, heading and all. */
export function joinSections(parts: readonly [heading: string, text: string | undefined][]): string {
  return parts.filter(([, text]) => text).map(([heading, text]) =>
    heading ? `## ${heading}\n\n${text}` : text
  )
    .join("\n\n");
}
