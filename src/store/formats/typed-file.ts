// Files that people type: YAML or JSON, in any order and letter case, with errors that give the line.
import { isNode, LineCounter, parseAllDocuments } from "yaml";
import type { Contract } from "../../../gen/runtime.ts";
import { GoalError, refuseAll } from "../../domain/base/errors.ts";
import { LIMITS } from "../../domain/base/limits.ts";
import { trim, withLf, withoutBom } from "../../domain/base/text.ts";
import { fieldName, validated } from "../../domain/base/validate.ts";
import { inputName, readInput } from "../files/input.ts";
import type { Workspace } from "../workspace.ts";
import { parseStored, refuseConflictMarkers } from "./read-yaml.ts";

export interface TypedFile<T> {
  contract: Contract<T>;
  /** A small valid file, for the hint. */
  example: string;
  /** Finds the content when the file is a larger document that holds it under `key`. */
  unwrap?(value: unknown): { key: string; content: unknown } | undefined;
}

/** The parser that gives lines is slow on hostile input, so the fast one checks the bounds first. */
function refuseUnbounded(text: string, name: string): void {
  try {
    parseStored(text);
  } catch (error) {
    const reason = String(Object(error).reason);
    if (/maxDepth|maxAliases|maxTotalMergeKeys/.test(reason)) {
      throw new GoalError("limit-exceeded", `${name}: ${reason}`, "Write the file out flat, without aliases");
    }
  }
}

export function readTypedFile<T>(ws: Workspace, given: string, kind: TypedFile<T>): T {
  const name = inputName(given);
  const hint = `A valid file looks like: ${kind.example}`;
  const text = withLf(withoutBom(readInput(ws, given, LIMITS.yamlBytes)));
  refuseConflictMarkers(text, name);
  refuseUnbounded(text, name);

  const lines = new LineCounter();
  const at = (offset = 0) => `${name}:${lines.linePos(offset).line}`;
  // The failsafe schema keeps every scalar as it was typed, so `1.10` stays `1.10`.
  const documents = parseAllDocuments(text, {
    schema: "failsafe",
    lineCounter: lines,
    prettyErrors: false,
    logLevel: "error",
  });
  const errors = documents.flatMap((document) => document.errors);
  refuseAll(
    "invalid-input",
    errors.map((error) => `${at(error.pos[0])}: not valid YAML or JSON: ${error.message}`),
    hint,
  );
  const [document, another] = documents.filter(({ contents }) => contents && String(contents) !== "");
  if (!document) throw new GoalError("invalid-input", `${name}: is empty`, hint);
  if (another) {
    throw new GoalError("invalid-input", `${at(another.range[0])}: a second document starts here`, hint);
  }

  let value: unknown;
  try {
    value = document.toJS({ reviver: (_, item) => typeof item === "string" ? trim(item) : item });
  } catch (error) {
    throw new GoalError("invalid-input", `${name}: ${Object(error).message}`, hint);
  }
  const inner = kind.unwrap?.(value);
  const lineOf = (path: readonly string[]): string => {
    const node = document.getIn(path, true);
    return isNode(node) || path.length === 0
      ? at(isNode(node) ? node.range?.[0] : 0)
      : lineOf(path.slice(0, -1));
  };
  return validated(kind.contract, inner ? inner.content : value, {
    code: "invalid-input",
    hint,
    locate: (path) => `${lineOf(inner ? [inner.key, ...path] : path)}: ${fieldName(path)}`,
    leniency: { stringScalars: true, foldKeys: true, typed: true },
  });
}
