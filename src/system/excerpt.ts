import { byteLength, clip, headBytes, tailBytes } from "./text.ts";

/** Where runners begin to explain a failure, and failing that, where any program does. */
const FAILURE_MARKS = [
  /^(?: *not ok \d|✖ failing tests| +● (?!Console$)| +FAIL |  \d+ failing$| ERRORS $|_{3,} .+ _{3,}$|(?:FAIL|ERROR): |---- .+ stdout ----| *--- FAIL)/m,
  /^.*(?:\w(?:Error|Exception)\b|\b(?:error|fail(?:ed|ure)?|panic(?:ked)?|assert(?:ion)?|fatal)\b)/im,
];
/** Lines that explain nothing: the runtime's own stack frames, and tests that passed. */
const NOISE =
  /\bnode:(?:internal|async_hooks)|^ +at .*\/node_modules\/|^ +\d+: (?:core|std|__rustc)::|^ +at \/rustc\/|^(?:=== RUN| *--- PASS)/;
const LINES_BEFORE = 3;
const LONGEST_LINE = 400;

/** Where the first failure's explanation starts, if there is one. */
export function failureIndex(output: string): number | undefined {
  return FAILURE_MARKS.map((pattern) => output.search(pattern)).find((index) => index >= 0);
}

/** At most `limit` bytes of a check's output: the first failure's explanation, and the end. */
export function excerpt(output: string, limit: number, { wholeLines = false } = {}): string {
  if (limit === 0) return "";
  if (byteLength(output) <= limit) return output;
  const text = output.split("\n").filter((line) => !NOISE.test(line)).map((line) =>
    wholeLines ? line : clip(line, LONGEST_LINE)
  )
    .join("\n");
  const end = (bytes: number) => tailBytes(text, bytes).replace(/^.*\n(?=.)/, "");
  if (byteLength(text) <= limit) return text;
  const mark = failureIndex(text);
  if (mark === undefined) return tailBytes(output, limit);
  // Go prints a test's message before its verdict.
  const before = text.slice(Math.max(0, mark - 300), mark).split("\n").slice(-LINES_BEFORE - 1).join("\n");
  const rest = before + text.slice(mark);
  if (byteLength(rest) <= limit) return end(limit).length > rest.length ? end(limit) : rest;
  const head = headBytes(rest, Math.floor(limit * 0.75)).replace(/\n.*$/, "");
  return `${head}\n…\n${end(limit - byteLength(head) - 8)}`;
}

/** An excerpt with each line marked, for quoting in a message. */
export function quotedOutput(output: string, limit: number): string {
  const lines = excerpt(output, limit).split("\n").filter((line) => line.trim());
  return headBytes(lines.map((line) => `| ${line}`).join("\n"), Math.floor(limit * 1.1));
}
