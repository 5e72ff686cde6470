// Putting ajv's errors into words.
import type { Violation } from "../../../gen/runtime.ts";

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  object: "a mapping",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  string: "text",
};

/** `if` and `propertyNames` only say that a check inside them failed, and that check is reported too. */
export function isTelling({ keyword }: Violation): boolean {
  return keyword !== "if" && keyword !== "propertyNames";
}

/** Whether it helps to show the value that was found. */
export function isAboutValue({ keyword, propertyName }: Violation): boolean {
  return /^(type|enum|const|pattern|.*imum)$/.test(keyword) && propertyName === undefined;
}

export function fieldOf({ instancePath, params, propertyName }: Violation): string[] {
  const path = instancePath.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const key = params.missingProperty ?? params.additionalProperty ?? propertyName;
  return key === undefined ? path : [...path, String(key)];
}

/** What the schema asks of the field, such as "must be a list". */
export function expectation(
  { keyword, schemaPath, params }: Violation,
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
  const condition = comments[/^.*\/(then|else)(?=\/)/.exec(schemaPath)?.[0] ?? ""];
  return [wording[keyword] ?? `breaks the schema's "${keyword}"`, condition].filter(Boolean).join(" ");
}
