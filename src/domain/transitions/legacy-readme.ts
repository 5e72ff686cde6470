import { fromMarkdown } from "mdast-util-from-markdown";
import { trim, withLf, withoutBom } from "../base/text.ts";

type Node = ReturnType<typeof fromMarkdown>["children"][number];

export interface LegacyReadme {
  /** The level-1 headings. A README with a clear title has one. */
  titles: string[];
  statements: string[];
  /** Subsections of the criteria that hold lists, and were left out. */
  skipped: string[];
}

const isCriteriaHeading = (text: string): boolean =>
  (/acceptance/i.test(text) && /criteria/i.test(text)) || /definition\s+of\s+done/i.test(text);

/** Finds the title and the criteria in a free-form README. Text is taken from the source, markup and all. */
export function parseLegacyReadme(readme: string): LegacyReadme {
  // CommonMark would read the end of front matter as the underline of a heading.
  const source = withLf(withoutBom(readme)).replace(/^---\n(?:[\w-]+:.*\n)(?:.*\n)*?---\n/, "");

  function inlineText(nodes: readonly Node[]): string {
    if (nodes.length === 0) return "";
    const text = source.slice(nodes[0].position!.start.offset, nodes[nodes.length - 1].position!.end.offset);
    return trim(text.split("\n").map(trim).join(" "));
  }

  /** An item's paragraphs, unwrapped, and then its nested items, one to a line. */
  function itemLines(blocks: readonly Node[], depth: number): string[] {
    return blocks.flatMap((block, index) => {
      if (block.type === "list") {
        return block.children.flatMap((item) => itemLines(item.children, depth + 1));
      }
      if (block.type !== "paragraph") return [];
      const indent = "  ".repeat(Math.max(0, depth - 1)) + (depth === 0 ? "" : index === 0 ? "- " : "  ");
      const text = inlineText(block.children);
      return [indent + (index === 0 ? text.replace(/^\[[ xX]\](\s+|$)/, "") : text)];
    });
  }

  const found: LegacyReadme = { titles: [], statements: [], skipped: [] };
  let section: { depth: number; subsection?: string } | undefined;
  for (const node of fromMarkdown(source).children) {
    if (node.type === "heading") {
      const text = inlineText(node.children);
      const opensCriteria = isCriteriaHeading(text) && found.statements.length === 0;
      // A level-1 criteria heading is a section, unless nothing else gives a title.
      if (node.depth === 1 && text && !(opensCriteria && found.titles.length > 0)) found.titles.push(text);
      if (opensCriteria) section = { depth: node.depth };
      else section = section && node.depth > section.depth ? { ...section, subsection: text } : undefined;
    } else if (node.type === "list" && section?.subsection !== undefined) {
      found.skipped.push(section.subsection);
    } else if (node.type === "list" && section) {
      found.statements.push(
        ...node.children.map((it) => trim(itemLines(it.children, 0).join("\n"))).filter(Boolean),
      );
    }
  }
  return found;
}
