// Words each way in which a value can break a schema, once, when the validator is generated.
import type { Complaint } from "./runtime.ts";
import { type Json, mapSubschemas, type Schema } from "./schemas.ts";

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  object: "a mapping",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  string: "text",
};

function expectation(keyword: string, schema: Schema | undefined): string {
  const value = schema?.[keyword];
  const wording: Record<string, () => string> = {
    required: () => "is required",
    additionalProperties: () => "is not a known key",
    "false schema": () => "is not allowed",
    type: () => `must be ${TYPE_NAMES[String([value].flat()[0])]}`,
    enum: () => `must be one of ${(value as Json[]).filter(Boolean).join(", ")}`,
    const: () => value === "" ? "must be empty" : `must be ${JSON.stringify(value)}`,
    // Every pattern has a `$comment` that says it in words.
    pattern: () => `must be ${schema!.$comment!.toString()}`,
    minLength: () => "must not be empty",
    maxLength: () => `must be at most ${value} bytes`,
    minItems: () => `must have at least ${value} ${value === 1 ? "entry" : "entries"}`,
    maxItems: () => `must have at most ${value} entries`,
    uniqueItems: () => "must not repeat an entry",
    minimum: () => `must be at least ${value}`,
    exclusiveMinimum: () => `must be more than ${value}`,
    maximum: () => `must be at most ${value}`,
  };
  if (!wording[keyword]) throw new Error(`Cannot word the keyword "${keyword}": add it to messages.ts`);
  return wording[keyword]();
}

/** Gives a function from one of ajv's errors to what to say of it. */
export function messagesFor(root: Schema): (keyword: string, schemaPath: string) => Omit<Complaint, "path"> {
  const byPath = new Map<string, Schema>();
  function visit(schema: Schema, path: string): Schema {
    byPath.set(path, schema);
    return mapSubschemas(schema, (child, step) => visit(child, `${path}/${step}`));
  }
  visit(root, "#");

  return (keyword, schemaPath) => {
    // A `then` or an `else` has a `$comment` that says when it applies.
    const condition = byPath.get(/^.*\/(then|else)(?=\/)/.exec(schemaPath)?.[0] ?? "")?.$comment;
    const schema = byPath.get(schemaPath.slice(0, schemaPath.lastIndexOf("/")));
    const isAboutValue = /^(type|enum|const|pattern|.*imum)$/.test(keyword)
      && !schemaPath.includes("/propertyNames/");
    return {
      message: [expectation(keyword, schema), condition].filter(Boolean).join(" "),
      kind: keyword === "maxItems" ? "limit" : isAboutValue ? "value" : "other",
    };
  };
}
