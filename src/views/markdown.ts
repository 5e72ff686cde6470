import { clip, oneLine, printable } from "../model/base/text.ts";

/** One that is not inside a word. Unicode classes take a millisecond to compile, so most texts are spared this. */
const LOOSE_UNDERSCORE = /(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

/** Free text as one line of Markdown that renders as itself. Only what could be taken for markup is escaped. */
export function inline(text: string, limit: number): string {
  return clip(printable(oneLine(text)), limit)
    .replace(/[\\`*[\]<~|]|&(?=#?\w+;)|^[#>+=-]|#$/g, "\\$&")
    .replace(text.includes("_") ? LOOSE_UNDERSCORE : "_", "\\$&")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

/** A command or some output as a code span. Line ends show as ⏎. */
export function code(text: string, limit: number): string {
  const line = clip(printable(text).replaceAll("\n", " ⏎ "), limit);
  const ticks = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

/** A heading and its lines, or nothing when there are none. */
export function section(title: string, lines: readonly (string | false | undefined)[]): string {
  const present = lines.filter(Boolean);
  return present.length > 0 ? `\n## ${title}\n\n${present.join("\n")}\n` : "";
}
