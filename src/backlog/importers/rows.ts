// A tracker's records, read field by field. A field of the wrong type is a problem, and one that nobody reads is counted.
import {
  findNodeAtLocation,
  type JSONPath,
  type Node,
  parse,
  type ParseError,
  parseTree,
} from "jsonc-parser";
import { isObject } from "../../system/formats/conform.ts";
import { errorWords } from "../../system/formats/jsonc-error.ts";
import { trim } from "../../system/text.ts";
import type { Source } from "../tasks/task.ts";
import { type Entry, tidy } from "./entry.ts";

function isEmpty(value: unknown): boolean {
  return !value || typeof value === "object" && Object.values(value).every(isEmpty);
}

export class Row {
  /** Keys as they are spelled here, by their lower-case form. */
  private readonly keys: Map<string, string>;
  private readonly read = new Set<string>();

  constructor(
    private readonly fields: Record<string, unknown>,
    private readonly source: Source,
    /** The file and line of a place in this row. */
    private readonly locate: (path: JSONPath) => string,
  ) {
    this.keys = new Map(Object.keys(fields).map((key) => [key.toLowerCase(), key]));
  }

  get at(): string {
    return this.locate([]);
  }

  has(key: string): boolean {
    return this.keys.has(key.toLowerCase());
  }

  /** The fields that are objects, by name. */
  get objects(): [string, Row][] {
    return Object.entries(this.fields).flatMap(([name, value]) =>
      isObject(value) ? [[name, this.inner(value, [name])]] : []
    );
  }

  /** Whether a field of any type mentions `word`. */
  holds(key: string, word: string): boolean {
    return JSON.stringify(this.take(key).value ?? "").includes(word);
  }

  /** A text, a number or a flag as trimmed text. It is empty if the field is absent. */
  text(key: string): string {
    const { value, name } = this.take(key);
    return this.scalar(value, [name]);
  }

  required(key: string): string {
    const text = this.text(key);
    const { value } = this.take(key);
    if (!text && (value === null || typeof value !== "object")) {
      this.source.problems.push(`${this.at}: "${key}" is missing`);
    }
    return text;
  }

  /** A list of texts. One alone counts as a list, and an object stands for its `label` field. */
  texts(key: string, label?: string): string[] {
    return this.list(key).map(([item, path]) =>
      label && isObject(item) ? this.inner(item, path).text(label) : this.scalar(item, path)
    )
      .filter(Boolean);
  }

  /** A list of objects. One alone counts as a list. */
  rows(key: string): Row[] {
    return this.list(key).flatMap(([item, path]) => {
      if (isObject(item)) return [this.inner(item, path)];
      this.source.problems.push(`${this.locate(path)}: "${key}" must hold objects`);
      return [];
    });
  }

  /** The fields that hold something and that nothing has read. */
  unplaced(): string[] {
    return Object.keys(this.fields).filter((key) => !this.read.has(key) && !isEmpty(this.fields[key])).map((
      key,
    ) => `field "${key}"`);
  }

  private take(key: string): { name: string; value: unknown } {
    const name = Object.hasOwn(this.fields, key) ? key : this.keys.get(key.toLowerCase());
    if (name === undefined) return { name: key, value: undefined };
    this.read.add(name);
    return { name, value: this.fields[name] };
  }

  private list(key: string): [item: unknown, path: JSONPath][] {
    const { value, name } = this.take(key);
    if (Array.isArray(value)) return value.map((item, index) => [item, [name, index]]);
    return value === undefined || value === null || value === "" ? [] : [[value, [name]]];
  }

  private inner(fields: Record<string, unknown>, path: JSONPath): Row {
    return new Row(fields, this.source, (rest) => this.locate([...path, ...rest]));
  }

  private scalar(value: unknown, path: JSONPath): string {
    if (value === null || typeof value !== "object") return trim(tidy(String(value ?? "")));
    if (!isEmpty(value)) this.source.problems.push(`${this.locate(path)}: "${path[0]}" must be text`);
    return "";
  }
}

/** Gives the line of an offset in `text`. */
function lineFinder(text: string): (offset: number) => number {
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  return (offset) => {
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  };
}

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

/** One JSON value that starts on line `first`: an object, or a list of them. */
function rowsOfValue(text: string, label: string, first: number, source: Source): Row[] {
  const lineOf = lineFinder(text);
  const at = (offset = 0) => `${label}:${first + lineOf(offset) - 1}`;
  let tree: Node | undefined;
  const locate = (path: JSONPath) =>
    at(text.includes("\n") ? findNodeAtLocation(tree ??= parseTree(text, [], LENIENT)!, path)?.offset : 0);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The slower parser allows comments and trailing commas, and says where anything else is wrong.
    const errors: ParseError[] = [];
    value = parse(text, errors, LENIENT);
    if (errors.length > 0) {
      const cause = errorWords(errors[0]);
      source.problems.push(`${at(errors[0].offset)}: not valid JSON: ${cause}`);
      return [];
    }
  }
  return new Row({ "the file": value }, source, (path) => locate(path.slice(1))).rows("the file");
}

/** Whether a file is JSON, even broken JSON, that has this key somewhere. */
export function hasJsonKey(entry: Entry, key: string): boolean {
  return /^\s*[[{/]/.test(entry.text)
    && new RegExp(`"${key}"\\s*:`, "i").test(entry.text);
}

/** The objects in a JSON file: its one object, those in its list, or one on each line. */
export function jsonRows({ text, label }: Entry, source: Source): Row[] {
  if (/^\s*\[/.test(text) || !/^\{.*\}[ \t]*$/m.test(text) && !/\.jsonl$/i.test(label)) {
    return rowsOfValue(text, label, 1, source);
  }
  return text.split("\n").flatMap((line, index) =>
    trim(line) ? rowsOfValue(line, label, index + 1, source) : []
  );
}
