import type { Contract } from "../../../gen/runtime.ts";
import type { ErrorCode } from "../../../gen/types.ts";
import { conform, isObject, type Leniency } from "./conform.ts";
import { refuseAll } from "./errors.ts";
import { clip, trim } from "./text.ts";
import { expectation, fieldOf, isAboutValue, isTelling } from "./violations.ts";

/** Where a value came from, and so how to read it and how to report what is wrong with it. */
export interface Origin {
  code: ErrorCode;
  hint: string;
  /** Names a field, such as `goal.yaml: spec.title` or `--title`. */
  locate(path: readonly string[]): string;
  leniency?: Leniency;
}

/** Only this many violations are reported, since a hostile file can have millions. */
const MOST_WORDED = 1000;

/** Returns `value` in canonical form, or throws every way in which it breaks the schema. */
export function validated<T>(contract: Contract<T>, value: unknown, origin: Origin): T {
  const canonical = conform(value, contract.shape, origin.leniency);
  if (contract.validate(canonical)) return canonical;
  const violations = contract.validate.errors!.filter(isTelling);
  const problems = violations.slice(0, MOST_WORDED).map((violation) => {
    const path = fieldOf(violation);
    const found = path.reduce<unknown>((node, key) => Object(node)[key], canonical);
    const field = origin.locate(path.map((key) => clip(key, 80)));
    const got = isAboutValue(violation) ? ` (got ${shown(found)})` : "";
    return `${field} ${expectation(violation, contract.comments)}${got}`;
  });
  const overLimit = violations.every(({ keyword }) => keyword === "maxItems");
  refuseAll(overLimit ? "limit-exceeded" : origin.code, [...new Set(problems)], origin.hint);
  throw new Error("A validator failed without saying why");
}

/** A path as people write it: `spec.items[0].statement`. */
export function fieldName(path: readonly string[]): string {
  return path.map((key, index) => /^\d+$/.test(key) ? `[${key}]` : index ? `.${key}` : key).join("")
    || "the document";
}

function shown(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  return isObject(value) ? "a mapping" : clip(JSON.stringify(value) ?? "nothing", 60);
}

/** Trims text that a caller gave, and refuses it if nothing is left. */
export function nonBlank(text: string, name: string): string {
  const trimmed = trim(text);
  const cause = !trimmed ? "is blank" : trimmed.includes("\0") ? "holds a NUL character" : "";
  refuseAll("invalid-input", cause ? [`${name} ${cause}`] : [], "Give it as plain, non-blank text");
  return trimmed;
}
