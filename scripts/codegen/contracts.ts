import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import type { Shape } from "./runtime.ts";
import { isSchema, mapSubschemas, type Schema } from "./schemas.ts";

function shapeOf(schema: Schema, required = false): Shape {
  const names = Array.isArray(schema.required) ? schema.required : [];
  const properties = isSchema(schema.properties) && Object.entries(schema.properties);
  return {
    type: [schema.type].flat()[0] as Shape["type"],
    required: required || undefined,
    default: schema.default,
    nonEmpty: schema.minLength ? true : undefined,
    enum: schema.enum as string[] | undefined,
    items: isSchema(schema.items) ? shapeOf(schema.items) : undefined,
    properties: properties
      ? Object.fromEntries(properties.map(([key, it]) => [key, shapeOf(it as Schema, names.includes(key))]))
      : undefined,
  };
}

function commentsOf(root: Schema): Record<string, string> {
  const comments: Record<string, string> = {};
  function visit(schema: Schema, path: string): Schema {
    if (schema.$comment) comments[String(schema.pattern ?? path)] = String(schema.$comment);
    return mapSubschemas(schema, (child, step) => visit(child, `${path}/${step}`));
  }
  visit(root, "#");
  return comments;
}

/** ajv embeds the schema in its code, and every start would pay to parse the prose. */
function withoutProse(schema: Schema): Schema {
  const { description: _description, title: _title, $comment: _comment, default: _default, ...rest } = schema;
  return mapSubschemas(rest, withoutProse);
}

/** The source of a module that exports the schema's `Contract`. */
export function generateContract(schema: Schema): string {
  const ajv = new Ajv({
    allErrors: true,
    messages: false,
    strictTypes: false,
    code: { source: true, esm: true, lines: true },
  });
  const validator = standalone.default(ajv, ajv.compile(withoutProse(schema)))
    .replace(/^"use strict";/, "")
    .replace("export const validate", "const validate")
    .replace(/export default \w+;/, "")
    .replaceAll(`require("ajv/dist/runtime/ucs2length").default`, "byteLength")
    .replaceAll(`require("ajv/dist/runtime/equal").default`, "equal");
  return `// @ts-nocheck: ajv writes plain JavaScript.
import { byteLength, type Contract, equal } from "../runtime.ts";
import type { ${schema.title} } from "../types.ts";
${validator}
export const contract: Contract<${schema.title}> = {
  validate,
  shape: ${JSON.stringify(shapeOf(schema))},
  comments: ${JSON.stringify(commentsOf(schema))},
};
`;
}
