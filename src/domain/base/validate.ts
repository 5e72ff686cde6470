import type { Contract, Violation } from "../../../gen/runtime.ts";
import type { ErrorCode } from "../../../gen/types.ts";
import { conform, isObject, type Leniency } from "./conform.ts";
import { refuseAll } from "./errors.ts";
import { clip } from "./text.ts";

/** Where a value came from, and so how to read it and how to report what is wrong with it. */
export interface Origin {
  code: ErrorCode;
  hint: string;
  /** Names a field, such as `goal.yaml: spec.title` or `--title`. */
  locate(path: readonly string[]): string;
  leniency?: Leniency;
}

/** Returns `value` in canonical form, or throws every way in which it breaks the schema. */
export function validated<T>(contract: Contract<T>, value: unknown, origin: Origin): T {
  const canonical = conform(value, contract.shape, origin.leniency);
  if (contract.validate(canonical)) return canonical;
  const violations = contract.validate.errors!.filter(({ keyword }) => !/^(if|propertyNames)$/.test(keyword));
  const problems = violations.map((violation) => {
    const path = violation.instancePath.split("/").slice(1).map((key) => key.replaceAll("~1", "/"));
    const key = violation.params.missingProperty ?? violation.params.additionalProperty
      ?? violation.propertyName;
    const condition = /^.*\/(then|else)(?=\/)/.exec(violation.schemaPath)?.[0] ?? "";
    const found = path.reduce<unknown>((node, step) => Object(node)[step], canonical);
    return [
      origin.locate(key === undefined ? path : [...path, clip(String(key), 80)]),
      expectation(violation, contract.comments),
      contract.comments[condition],
      key === undefined && /^(type|enum|const|pattern|m..imum)$/.test(violation.keyword)
      && `(got ${shown(found)})`,
    ].filter(Boolean).join(" ");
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

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  object: "a mapping",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  string: "text",
};

function shown(value: unknown): string {
  if (Array.isArray(value)) return TYPE_NAMES.array;
  return isObject(value) ? TYPE_NAMES.object : clip(JSON.stringify(value) ?? "nothing", 60);
}

function expectation({ keyword, params }: Violation, comments: Record<string, string>): string {
  switch (keyword) {
    case "required":
      return "is required";
    case "additionalProperties":
      return "is not a known key";
    case "type":
      return `must be ${TYPE_NAMES[String(params.type).split(",")[0]]}`;
    case "enum":
      return `must be one of ${(params.allowedValues as string[]).filter(Boolean).join(", ")}`;
    case "const":
      return params.allowedValue === "" ? "must be empty" : `must be ${JSON.stringify(params.allowedValue)}`;
    case "pattern":
      return `must be ${comments[String(params.pattern)]}`;
    case "minLength":
      return "must not be empty";
    case "maxLength":
      return `must be at most ${params.limit} bytes`;
    case "minItems":
      return `must have at least ${params.limit} ${params.limit === 1 ? "entry" : "entries"}`;
    case "maxItems":
      return `must have at most ${params.limit} entries`;
    case "uniqueItems":
      return "must not repeat an entry";
    case "false schema":
      return "is not allowed";
    default:
      return `must be ${params.comparison} ${params.limit}`;
  }
}
