import { GoalError } from "./errors.ts";

export { byteLength } from "../../gen/runtime.ts";

const encoder = new TextEncoder();
const exactDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function encode(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text);
}

/** Decodes a text file so that encoding it again gives the same bytes. */
export function decode(bytes: Uint8Array, name: string): string {
  const notText = (cause: string) =>
    new GoalError(
      "invalid-input",
      `${name}: not UTF-8 text (${cause})`,
      "Save it as UTF-8. For a binary file, keep it elsewhere and record its path and checksum",
    );
  if (bytes.includes(0)) throw notText("it holds a NUL byte, so it is binary or UTF-16");
  try {
    return exactDecoder.decode(bytes);
  } catch {
    throw notText("it holds an invalid byte sequence");
  }
}

export function withoutBom(text: string): string {
  return text.replace(/^\ufeff/, "");
}

export function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

const SPACE = /[\t-\r \u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;

/** Trims Unicode White_Space, which unlike `String.trim` includes U+0085 and excludes U+FEFF. */
export function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && SPACE.test(text[start])) start++;
  while (end > start && SPACE.test(text[end - 1])) end--;
  return text.slice(start, end);
}

const isContinuation = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80;

/** The longest start of `text` that fits in `limit` bytes. */
export function headBytes(text: string, limit: number): string {
  const bytes = encode(text.slice(0, limit + 1));
  let end = Math.min(limit, bytes.length);
  while (isContinuation(bytes[end])) end--;
  return exactDecoder.decode(bytes.subarray(0, end));
}

/** The longest end of `text` that fits in `limit` bytes. */
export function tailBytes(text: string, limit: number): string {
  const bytes = encode(text.slice(-limit - 1));
  let start = Math.max(0, bytes.length - limit);
  while (isContinuation(bytes[start])) start++;
  return exactDecoder.decode(bytes.subarray(start));
}

/** Cuts `text` to `limit` code points, a closing ellipsis included. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const points = [...text.slice(0, 2 * limit + 2)];
  return points.length <= limit ? text : points.slice(0, limit - 1).join("") + "…";
}

export function oneLine(text: string): string {
  return text.replace(/[\r\n\u0085\u2028\u2029]+[ \t]*/g, " ");
}

/** Replaces the characters that a terminal would obey with pictures of them. Tabs and line ends stay. */
export function printable(text: string): string {
  return withLf(text).replace(
    /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (char) => char < " " ? String.fromCharCode(0x2400 + char.charCodeAt(0)) : "\ufffd",
  );
}

/** Orders by code unit, which is byte order for the ASCII that names are made of. */
export function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function sortedBy<T>(values: Iterable<T>, key: (value: T) => string): T[] {
  return [...values].sort((a, b) => compare(key(a), key(b)));
}

export function sortedSet(values: Iterable<string>): string[] {
  return [...new Set(values)].sort();
}

export function isAscending(values: readonly string[]): boolean {
  return values.every((value, index) => index === 0 || values[index - 1] < value);
}

/** The values that occur more than once. */
export function repeated(values: readonly string[]): string[] {
  const seen = new Set<string>();
  return sortedSet(values.filter((value) => seen.has(value) || !seen.add(value)));
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** Lists the first few names, and counts the rest. */
export function listSome(names: readonly string[], most = 10): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** Quotes one word for `sh`, unless it needs no quoting. */
export function shellWord(word: string): string {
  return /^[\w./:@%+=,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A Markdown code block that nothing in `text` can close. */
export function fenced(text: string, language = ""): string {
  let fence = "```";
  for (const [run] of text.matchAll(/`{3,}/g)) if (run.length >= fence.length) fence = `${run}\``;
  return `${fence}${language}\n${text}${text.endsWith("\n") || !text ? "" : "\n"}${fence}\n`;
}

/** Applies `change` to every string inside a JSON value. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}

/** Writes the characters that match as `\uXXXX`, which means the same in JSON and double-quoted YAML. */
export function escapeUnicode(text: string, characters: RegExp): string {
  return text.replace(characters, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function kebabCase(camelCase: string): string {
  return camelCase.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** A regular expression that matches just `text`. */
export const asPattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
