import { fromMarkdown } from "mdast-util-from-markdown";
import { trim, withLf, withoutBom } from "../base/text.ts";

type Node = ReturnType<typeof fromMarkdown>["children"][number];

export interface LegacyReadme {
  /** The level-1 headings. A README with a clear title has one. */
  titles: string[];
  statements: string[];
  /** What looks like criteria and was left out: subsections, other sections and lines. */
  skipped: string[];
}

/** A heading, and the blocks between it and the next. */
interface Part {
  depth: number;
  heading: string;
  blocks: Node[];
}

const NAMES_CRITERIA = /acceptance.*criteria|criteria.*acceptance|definition\s+of\s+done/i;
const ONLY_NAMES_CRITERIA = /^\P{L}*(acceptance\s+criteria|definition\s+of\s+done)\P{L}*$/iu;
const EXCLUDES =
  /out[\s-]+of[\s-]+scope|non[\s-]?goals?|\b(not|won't|excluded?|later|future|notes?|examples?|questions?)\b/i;
const BULLET = /^\s*([-*+•]|\d+[.)])\s+\S/;

/** The part that most plainly holds the criteria: an exact heading, then one of level 2, and the title last. */
function criteriaPart(parts: readonly Part[]): Part | undefined {
  const rank = ({ heading, depth }: Part) =>
    ONLY_NAMES_CRITERIA.test(heading) ? 0 : depth === 2 ? 1 : depth > 2 ? 2 : 3;
  return parts.filter(({ heading }) => NAMES_CRITERIA.test(heading)).sort((a, b) => rank(a) - rank(b))[0];
}

/** Finds the title and the criteria in a free-form README. Text is taken from the source, markup and all. */
export function parseLegacyReadme(readme: string): LegacyReadme {
  const source = withLf(withoutBom(readme))
    // CommonMark would read the end of front matter as the underline of a heading.
    .replace(/^---\n[\w-]+:.*\n(?:.*\n)*?---\n/, (matter) => matter.replace(/.+/g, ""))
    .replace(/^( *(?:[-*+]|#+|\d+[.)]))\u00a0/gm, "$1 ");
  const textOf = (nodes: readonly Node[]): string =>
    nodes.length > 0
      ? source.slice(nodes[0].position!.start.offset, nodes[nodes.length - 1].position!.end.offset)
      : "";
  const unwrapped = (nodes: readonly Node[]): string => trim(textOf(nodes).split("\n").map(trim).join(" "));

  /** An item's blocks, unwrapped, and its nested items, one to a line. */
  function itemLines(blocks: readonly Node[], depth: number): string[] {
    return blocks.flatMap((block, index) => {
      if (block.type === "list") return block.children.flatMap((item) => itemLines(item.children, depth + 1));
      if (block.type === "code" && index > 0) return [];
      const indent = "  ".repeat(Math.max(0, depth - 1)) + (depth === 0 ? "" : index === 0 ? "- " : "  ");
      return [indent + unwrapped([block]).replace(/^\[[ xX]\](\s+|$)/, "")];
    });
  }

  function statementsIn({ blocks }: Part): string[] {
    const items = blocks.flatMap((block) => block.type === "list" ? block.children : []);
    return items.map((item) => trim(itemLines(item.children, 0).join("\n"))).filter(Boolean);
  }

  /** Lines that look like items, but that Markdown takes for part of something else. */
  function strayBullets({ blocks }: Part): string[] {
    return blocks.filter(({ type }) => type === "paragraph" || type === "html").flatMap((block) =>
      textOf([block]).split("\n").flatMap((line, offset) =>
        BULLET.test(line) ? [`line ${block.position!.start.line + offset}`] : []
      )
    );
  }

  const parts: Part[] = [];
  for (const node of fromMarkdown(source).children) {
    if (node.type === "heading") {
      parts.push({ depth: node.depth, heading: unwrapped(node.children), blocks: [] });
    } else parts.at(-1)?.blocks.push(node);
  }
  const section = criteriaPart(parts);
  const headings = parts.filter(({ depth, heading }) => depth === 1 && heading);
  // A level-1 criteria heading is a section, unless nothing else gives a title.
  const titles = headings.filter((part) => part !== section || headings.length === 1).map(({ heading }) =>
    heading
  );
  if (!section) return { titles, statements: [], skipped: [] };

  const following = parts.slice(parts.indexOf(section) + 1);
  const end = following.findIndex(({ depth }) => depth <= section.depth);
  const subsections = end < 0 ? following : following.slice(0, end);
  // A section with no list of its own has its criteria grouped under subheadings.
  const isGrouped = section.depth > 1 && statementsIn(section).length === 0;
  let excludedBelow = Infinity;
  const taken = [
    section,
    ...subsections.filter(({ depth, heading }) => {
      if (depth <= excludedBelow) excludedBelow = EXCLUDES.test(heading) ? depth : Infinity;
      return isGrouped && excludedBelow === Infinity;
    }),
  ];
  const passedOver = parts.filter((part) =>
    !taken.includes(part) && (subsections.includes(part) || NAMES_CRITERIA.test(part.heading))
    && statementsIn(part).length > 0
  );
  return {
    titles,
    statements: taken.flatMap(statementsIn),
    skipped: [...passedOver.map(({ heading }) => heading), ...taken.flatMap(strayBullets)],
  };
}
