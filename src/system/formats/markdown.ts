import { clip, oneLine, printable } from "../text.ts";

/** Escapes each underscore that is not inside a word. */
function escapeUnderscores(text: string): string {
  // Unicode classes take a millisecond to compile, which most texts need not pay.
  return text.includes("_") ? text.replace(/(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&") : text;
}

/** Free text as one line of Markdown that renders as itself. Only what could be taken for markup is escaped. */
export function inline(text: string, limit: number): string {
  const escaped = clip(printable(oneLine(text)), limit)
    .replace(/[\\`*[\]<~|]|&(?=#?\w+;)|^[#>+=-]|#$/g, "\\$&")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
  return escapeUnderscores(escaped);
}

/** A command or some output as a code span. Line ends show as ⏎. */
export function code(text: string, limit: number): string {
  const line = clip(printable(text).replaceAll("\n", " ⏎ "), limit);
  const ticks = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export interface Checkbox {
  /** Counted from 0. */
  line: number;
  indent: number;
  /** The nearest heading above it. */
  heading: string;
  /** People use other marks than a tick, such as `~` and `-`, for work that is begun or put off. */
  isTicked: boolean;
  text: string;
}

/** The checkboxes of a text, without those in code blocks and comments. */
export function checkboxes(text: string): Checkbox[] {
  const found: Checkbox[] = [];
  let [heading, closing] = ["", ""];
  for (const [line, row] of text.split("\n").entries()) {
    const opening = /^\s*(`{3,}(?!.*`)|~{3,}|<!--(?!.*-->))/.exec(row)?.[1];
    if (closing) closing = row.includes(closing) ? "" : closing;
    else if (opening) closing = opening === "<!--" ? "-->" : opening;
    else {
      heading = /^ {0,3}#{1,6}\s+(.*)/.exec(row)?.[1].trim() ?? heading;
      const [, margin, mark, rest] = /^(\s*)(?:[-*+]|\d+[.)])\s*\[(\s*|\s?\S\s?)\](?!\()(.*)/u.exec(row)
        ?? [];
      if (margin === undefined) continue;
      const indent = margin.replaceAll("\t", "    ").length;
      found.push({ line, indent, heading, isTicked: /[x✓✔✅]/iu.test(mark), text: rest.trim() });
    }
  }
  return found;
}

export function openTasks(text: string): string[] {
  return checkboxes(text).flatMap(({ isTicked, text }) => isTicked || !text ? [] : [text]);
}

/** A heading and its lines, or nothing when there are none. */
export function section(title: string, lines: readonly (string | false | undefined)[]): string {
  const present = lines.filter(Boolean);
  return present.length > 0 ? `\n## ${title}\n\n${present.join("\n")}\n` : "";
}
