// A unified diff, as files and numbered lines.
import type { GoalReview } from "../../../gen/types.ts";
import { unquoted } from "../../git/trees.ts";

export interface DiffLine {
  kind: "head" | "hunk" | "same" | "added" | "removed" | "remark";
  /** With its sign. */
  text: string;
  /** Its number in the file as the work leaves it. */
  number?: number;
  isUntested?: boolean;
}

export interface FileDiff {
  path: string;
  added: number;
  removed: number;
  lines: DiffLine[];
}

const KINDS: Record<string, DiffLine["kind"]> = { "@": "hunk", "+": "added", "-": "removed", "\\": "remark" };

function pathOf(lines: readonly string[]): string {
  const renamed = lines.find((line) => line.startsWith("rename to "));
  if (renamed) return unquoted(renamed.slice("rename to ".length));
  // The header gives the name twice, with a space between.
  const names = lines[0].slice("diff --git ".length);
  return unquoted(names.slice((names.length + 1) / 2)).slice("b/".length);
}

function fileDiff(texts: readonly string[], untested: GoalReview["untested"] = []): FileDiff {
  const path = pathOf(texts);
  const pieces = untested.filter((piece) => piece.path === path);
  const lines: DiffLine[] = [];
  let next: number | undefined;
  let announced: unknown;
  for (const text of texts) {
    if (text.startsWith("@@")) next = Number(/\+(\d+)/.exec(text)?.[1]);
    const kind = next === undefined ? "head" : KINDS[text[0]] ?? "same";
    // A removed line lies just before the next number.
    const piece = (kind === "added" || kind === "removed")
      && pieces.find(({ start, end }) => start <= next! && next! <= end + Number(kind === "removed"));
    if (piece && piece !== announced) {
      lines.push({ kind: "remark", text: `\\ Untested: ${lineWords(piece)}` });
    }
    announced = piece || announced;
    const number = kind === "added" || kind === "same" ? next!++ : undefined;
    lines.push({ kind, text, number, isUntested: !!piece });
  }
  const count = (kind: DiffLine["kind"]) => lines.filter((line) => line.kind === kind).length;
  return { path, added: count("added"), removed: count("removed"), lines };
}

export const lineWords = ({ start, end }: { start: number; end: number }): string =>
  start === 0 ? "the whole file" : end > start ? `lines ${start}-${end}` : `line ${start}`;

/** Each untested piece gets a remark before its first line. */
export function fileDiffs({ diff, untested }: Pick<GoalReview, "diff" | "untested">): FileDiff[] {
  return diff.split(/\n(?=diff --git )/).filter(Boolean)
    .map((text) => fileDiff(text.replace(/\n$/, "").split("\n"), untested));
}
