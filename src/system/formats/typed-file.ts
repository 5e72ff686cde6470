// Files that people type: YAML or JSON, in any order and letter case, with errors that give the line.
import { type Document, isNode, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments, visit } from "yaml";
import type { Contract } from "../../../gen/runtime.ts";
import { GoalError, refuseAll } from "../errors.ts";
import { inputName, readInput } from "../input.ts";
import { LIMITS, tooMany } from "../limits.ts";
import { trim, withLf, withoutBom } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { parseBounded, parseStored, refuseConflictMarkers } from "./read-yaml.ts";
import { fieldName, validated } from "./validate.ts";

export interface TypedFile<T> {
  contract: Contract<T>;
  /** A small valid file, for the hint. */
  example: string;
  /** Finds the content when the file is a larger document that holds it under `key`. */
  unwrap?(value: unknown): { key: string; content: unknown } | undefined;
}

const QUOTING = "Quote any text that holds `: ` or ` #`, or starts with one of [ { * & ! %";
/** The keys in whose values `#12` is more likely part of the text than a comment. */
const FREE_TEXT =
  /^(statement|evidenceMethod|item|verify|title|objective|criteria|approvals|checks|commitMessage)$/i;
/** No kind of file has nearly this many keys in one mapping, and finding the line of each is slow. */
const MOST_KEYS = 100;

/** The parser that gives lines is slow on hostile input, so its lexer and the fast parser check the bounds first. */
function refuseUnbounded(text: string, name: string): void {
  let tokens = 0;
  for (const _ of new Lexer().lex(text)) {
    if (++tokens > LIMITS.typedTokens) throw tooMany(name, LIMITS.typedTokens, "YAML tokens");
  }
  try {
    parseBounded(text, name, parseStored);
  } catch (error) {
    if (error instanceof GoalError) throw error;
    const reason = String(Object(error).reason);
    if (/maxDepth|maxAliases|maxTotalMergeKeys/.test(reason)) {
      throw new GoalError("limit-exceeded", `${name}: ${reason}`, "Write the file out flat, without aliases");
    }
  }
}

/** Valid YAML that would lose something that was typed, such as the `!` of `! grep -q TODO`. */
function misreadings(document: Document, text: string, at: (offset?: number) => string): string[] {
  const problems: string[] = [];
  const aliases = new Set<string>();
  visit(document, { Alias: (_, { source }) => void aliases.add(source) });
  visit(document, {
    Scalar(_, { tag, anchor, range }) {
      const mark = tag && tag !== "tag:yaml.org,2002:str"
        ? `"!", which YAML reads as a tag`
        : anchor && !aliases.has(anchor) && `"&", which YAML reads as an anchor`;
      if (mark) problems.push(`${at(range?.[0])}: the text starts with ${mark}: quote the value`);
    },
    Pair(_, { key, value }) {
      if (!isScalar(key) || !FREE_TEXT.test(key.source!)) return;
      for (const node of isSeq(value) ? value.items : [value]) {
        if (!isScalar(node) || node.type !== "PLAIN") continue;
        const [, end, lineEnd] = node.range!;
        if (!/^[ \t]+#\S/.test(text.slice(end, lineEnd))) continue;
        problems.push(
          `${
            at(end)
          }: YAML would cut the text at " #": quote the value, or put a space after a comment's "#"`,
        );
      }
    },
    Map(_, { items, range }) {
      if (items.length > MOST_KEYS) throw tooMany(at(range?.[0]), MOST_KEYS, "keys in one mapping");
      const seen = new Set<unknown>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(key.value)) {
          problems.push(`${at(key.range?.[0])}: the key "${key.source}" is given twice`);
        }
        seen.add(key.value);
      }
    },
  });
  return problems;
}

/** The value in a file, with every scalar as text; the line of any path in it; and where YAML lost what was typed. */
export function parseTyped(
  text: string,
  name: string,
  hint: string,
): { value: unknown; lineOf(path: readonly string[]): string; misread: string[] } {
  refuseConflictMarkers(text, name);
  const lines = new LineCounter();
  const at = (offset = 0) => `${name}:${lines.linePos(offset).line}`;
  // The failsafe schema keeps every scalar as it was typed, so `1.10` stays `1.10`.
  const documents = parseAllDocuments(text, {
    schema: "failsafe",
    merge: true,
    lineCounter: lines,
    prettyErrors: false,
    // The library's check for duplicate keys takes quadratic time, so they are looked for separately.
    uniqueKeys: false,
    logLevel: "error",
  });
  const errors = documents.flatMap((document) => document.errors);
  refuseAll(
    "invalid-input",
    errors.map((error) => `${at(error.pos[0])}: not valid YAML or JSON: ${error.message}`),
    hint,
  );
  const [document, another] = documents.filter(({ contents }) =>
    isScalar(contents) ? contents.value !== "" : contents
  );
  if (!document) throw new GoalError("invalid-input", `${name}: is empty`, hint);
  if (another) {
    throw new GoalError("invalid-input", `${at(another.range[0])}: a second document starts here`, hint);
  }

  const misread = misreadings(document, text, at);
  // Of the types that the failsafe schema leaves out, only null is wanted: it means that a key is absent.
  visit(document, {
    Scalar(place, node) {
      if (
        place === "value" && node.type === "PLAIN" && !node.tag && /^(~|null|Null|NULL)$/.test(node.source!)
      ) {
        node.value = null;
      }
    },
  });

  let value: unknown;
  try {
    value = document.toJS({ reviver: (_, item) => typeof item === "string" ? trim(item) : item });
  } catch (error) {
    throw new GoalError("invalid-input", `${name}: ${Object(error).message}`, hint);
  }
  const lineOf = (path: readonly string[]): string => {
    const node = document.getIn(path, true);
    return isNode(node) || path.length === 0
      ? at(isNode(node) ? node.range?.[0] : 0)
      : lineOf(path.slice(0, -1));
  };
  return { value, lineOf, misread };
}

export function readTypedFile<T>(ws: Workspace, given: string, kind: TypedFile<T>): T {
  return parseTypedFile(readInput(ws, given, LIMITS.yamlBytes), inputName(given), kind);
}

export function parseTypedFile<T>(content: string, name: string, kind: TypedFile<T>): T {
  const hint = `A valid file looks like: ${kind.example}. ${QUOTING}`;
  const text = withLf(withoutBom(content));
  refuseUnbounded(text, name);
  const { value, lineOf, misread } = parseTyped(text, name, hint);
  refuseAll("invalid-input", misread, hint);
  const inner = kind.unwrap?.(value);
  return validated(kind.contract, inner ? inner.content : value, {
    code: "invalid-input",
    hint,
    locate: (path) => `${lineOf(inner ? [inner.key, ...path] : path)}: ${fieldName(path)}`,
    leniency: { stringScalars: true, foldKeys: true, typed: true },
  });
}
