import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import type { Shape } from "./runtime.ts";
import { isPlaceholder, isSchema, mapSubschemas, type Schema } from "./schemas.ts";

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

const NUMERIC = ["N", "SECONDS", "USD"];
/** What the name of an input says that it holds. */
const NAMED: [RegExp, string][] = [
  [/file$/i, "FILE"],
  [/(Dir|Root)$/, "DIR"],
  [/(timeout|Seconds)$/i, "SECONDS"],
];

/** An input's placeholder is its `title`. A switch has none, and choices and whole numbers need no title. */
function placeholderOf(
  command: Schema,
  key: string,
  { type, enum: choices, items }: Shape,
): string | undefined {
  const { title } = (command.properties as Record<string, Schema>)[key];
  const implied = choices ?? items?.enum ? "CHOICE" : type === "integer" ? "N" : undefined;
  const placeholder = isPlaceholder(title) ? title : implied;
  const refuse = (cause: string) => new Error(`${command.title}.${key} ${cause}`);
  if (type === "boolean") {
    if (placeholder) throw refuse("takes no value, so it cannot have a placeholder");
    return undefined;
  }
  if (!placeholder) throw refuse(`needs a placeholder for help, such as "title": "FILE"`);
  if (NUMERIC.includes(placeholder) !== (type === "integer" || type === "number")) {
    throw refuse(`cannot be ${placeholder}: numbers, and only they, are ${NUMERIC.join(" or ")}`);
  }
  const named = NAMED.find(([pattern]) => pattern.test(key))?.[1];
  if (named && named !== placeholder) throw refuse(`is named like a ${named}, not a ${placeholder}`);
  return placeholder;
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

/**
 * Most of ajv's code builds errors, and every start pays for each byte of it. One call in place of each such block
 * halves it. Of an error's place in the schema, only the `then` or `else` that it lies in is kept.
 */
function withShortErrors(code: string): string {
  const block =
    /const (err\d+) = \{(.*)\};\nif\(vErrors === null\)\{\nvErrors = \[\1\];\n\}\nelse \{\nvErrors\.push\(\1\);\n\}\nerrors\+\+;/g;
  const fields =
    /^instancePath(?::(.*))?,schemaPath:"(.*)",keyword:(".*"),params:(\{.*\})(?:,propertyName:(.*))?$/;
  return code.replace(block, (_block, _name, error) => {
    // Inside an `if`, errors are only counted.
    if (!error) return "errors = report(vErrors ??= []);";
    const [, path = "instancePath", place, keyword, params, key] = fields.exec(error)!;
    const condition = JSON.stringify(/^.*\/(then|else)(?=\/)/.exec(place)?.[0]);
    const values = [keyword, path, params, condition ?? (key && "undefined"), key].filter(Boolean);
    return `errors = report(vErrors ??= [], ${values.join(", ")});`;
  });
}

/** The source of a module that exports the schema's `Contract`. */
export function generateContract(schema: Schema, isCommand: boolean): string {
  const shape = shapeOf(schema);
  for (const [key, input] of Object.entries(isCommand ? shape.properties! : {})) {
    input.placeholder = placeholderOf(schema, key, input);
  }
  const ajv = new Ajv({
    allErrors: true,
    messages: false,
    loopRequired: 2,
    strictTypes: false,
    unicodeRegExp: false,
    code: { source: true, esm: true, lines: true },
  });
  return `// @ts-nocheck: ajv writes plain JavaScript.
import { type Contract, report, require } from "../runtime.ts";
import type { ${schema.title} } from "../types.ts";

${withShortErrors(standalone.default(ajv, ajv.compile(withoutProse(schema))))}
export const contract: Contract<${schema.title}> = {
  shape: ${JSON.stringify(shape)},
  validate,
  comments: ${JSON.stringify(commentsOf(schema))},
};
`;
}
