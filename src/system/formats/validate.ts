import type { Contract, Violation } from "../../../gen/runtime.ts";
import type { ErrorCode } from "../../../gen/types.ts";
import { GoalError, refuseAll } from "../errors.ts";
import { clip, trim, withoutBom } from "../text.ts";
import { conform, isObject, type Leniency } from "./conform.ts";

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

// Putting ajv's errors into words.

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  object: "a mapping",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  string: "text",
};

/** `if` and `propertyNames` only say that a check inside them failed, and that check is reported too. */
function isTelling({ keyword }: Violation): boolean {
  return keyword !== "if" && keyword !== "propertyNames";
}

/** Whether it helps to show the value that was found. */
function isAboutValue({ keyword, propertyName }: Violation): boolean {
  return /^(type|enum|const|pattern|.*imum)$/.test(keyword) && propertyName === undefined;
}

function fieldOf({ instancePath, params, propertyName }: Violation): string[] {
  const path = instancePath.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const key = params.missingProperty ?? params.additionalProperty ?? propertyName;
  return key === undefined ? path : [...path, String(key)];
}

/** What the schema asks of the field, such as "must be a list". */
function expectation(
  { keyword, condition = "", params }: Violation,
  comments: Record<string, string>,
): string {
  const { limit, type, allowedValue, allowedValues = [] } = params;
  const wording: Record<string, string> = {
    required: "is required",
    additionalProperties: "is not a known key",
    "false schema": "is not allowed",
    type: `must be ${TYPE_NAMES[String([type].flat()[0])]}`,
    enum: `must be one of ${[allowedValues].flat().filter(Boolean).join(", ")}`,
    const: allowedValue === "" ? "must be empty" : `must be ${JSON.stringify(allowedValue)}`,
    pattern: `must be ${comments[String(params.pattern)]}`,
    minLength: "must not be empty",
    maxLength: `must be at most ${limit} bytes`,
    minItems: `must have at least ${limit} ${limit === 1 ? "entry" : "entries"}`,
    maxItems: `must have at most ${limit} entries`,
    uniqueItems: "must not repeat an entry",
    minimum: `must be at least ${limit}`,
    exclusiveMinimum: `must be more than ${limit}`,
    maximum: `must be at most ${limit}`,
  };
  return [wording[keyword] ?? `breaks the schema's "${keyword}"`, comments[condition]].filter(Boolean).join(
    " ",
  );
}

/** Decodes a catalog or a proposal as Go would: keys match in any letter case, and null means absent. */
export function decodeJson<T>(
  text: string,
  name: string,
  kind: { contract: Contract<T>; problems(value: T): string[]; hint: string },
): T {
  let parsed: unknown;
  try {
    parsed = JSON.parse(withoutBom(text));
  } catch (error) {
    throw new GoalError("invalid-input", `${name}: not one JSON value: ${Object(error).message}`, kind.hint);
  }
  const value = validated(kind.contract, parsed, {
    code: "invalid-input",
    hint: kind.hint,
    locate: (path) => `${name}: ${fieldName(path)}`,
    leniency: { foldKeys: true },
  });
  refuseAll("invalid-input", kind.problems(value).map((problem) => `${name}: ${problem}`), kind.hint);
  return value;
}
