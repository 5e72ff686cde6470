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

/** ajv would copy comments into its code, and refuses some defaults as unusable. */
function withoutProse(schema: Schema): Schema {
  const { description: _description, title: _title, $comment: _comment, default: _default, ...rest } = schema;
  return mapSubschemas(rest, withoutProse);
}

/** The `$comment` of each pattern, by the pattern, and of each `then` and `else`, by its path as ajv writes it. */
function commentsOf(root: Schema): Record<string, unknown> {
  const comments: Record<string, unknown> = {};
  function visit(schema: Schema, path: string): Schema {
    const { pattern, $comment } = schema;
    if (pattern && !$comment) throw new Error(`${root.title}${path}: a pattern needs a $comment`);
    comments[String(pattern ?? path)] = $comment;
    return mapSubschemas(schema, (child, step) => visit(child, `${path}/${step}`));
  }
  visit(root, "#");
  return comments;
}

/** The source of a module that exports the schema's `Contract`. */
export function generateContract(schema: Schema): string {
  const ajv = new Ajv({
    allErrors: true,
    messages: false,
    loopRequired: 2,
    strictTypes: false,
    unicodeRegExp: false,
    code: { source: true, esm: true, lines: true },
  });
  return `// @ts-nocheck: ajv writes plain JavaScript.
import { type Contract, require } from "../runtime.ts";
import type { ${schema.title} } from "../types.ts";

${standalone.default(ajv, ajv.compile(withoutProse(schema)))}
export const contract: Contract<${schema.title}> = {
  shape: ${JSON.stringify(shapeOf(schema))},
  validate,
  comments: ${JSON.stringify(commentsOf(schema))},
};
`;
}
