import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { messagesFor } from "./messages.ts";
import type { Complaint, Shape } from "./runtime.ts";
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

const AJV_ERROR =
  /const (err\d+) = \{(.*)\};\nif\(vErrors === null\)\{\nvErrors = \[\1\];\n\}\nelse \{\nvErrors\.push\(\1\);\n\}/g;
const AJV_ERROR_FIELDS = /^instancePath(.*?),schemaPath:"(.*?)",keyword:"(.*?)",(.*)$/;

/**
 * ajv spells out an error object at every check, which is two thirds of its code and slows every start.
 * Each becomes one call that names an entry in a table of complaints.
 */
function withComplaintTable(code: string, schema: Schema): { code: string; complaints: Complaint[] } {
  const word = messagesFor(schema);
  const complaints: Complaint[] = [];
  const compact = code.replace(AJV_ERROR, (_whole, _name, fields: string) => {
    const [, pathCode, schemaPath, keyword = "if", rest] = AJV_ERROR_FIELDS.exec(fields) ?? [];
    // These only say that a check inside them failed, and that check speaks for itself.
    if (keyword === "if" || keyword === "propertyNames") return "vErrors = report(vErrors, -1);";
    const key = /(?:missingProperty|additionalProperty|propertyName): ?("[^"]*"|key\d+)/.exec(rest)?.[1];
    const parts = `${pathCode.replace(/\.replace\(.*?"\)/g, "")} ${key?.replace("\"", "\"/") ?? ""}`.match(
      /"[^"]*"|\b(i|key)\d+/g,
    ) ?? [];
    const path = parts.flatMap((part) =>
      part[0] === "\"" ? part.slice(1, -1).split("/").filter(Boolean) : [null]
    );
    complaints.push({ path, ...word(keyword, schemaPath) });
    return `vErrors = report(${
      ["vErrors", complaints.length - 1, ...parts.filter((part) => part[0] !== "\"")].join(", ")
    });`;
  });
  if (/const err\d+ =/.test(compact)) throw new Error("Cannot compact ajv's code: its form has changed");
  return { code: compact, complaints };
}

/** The source of a module that exports the schema's `Contract`. */
export function generateContract(schema: Schema): string {
  const ajv = new Ajv({
    allErrors: true,
    messages: false,
    strictTypes: false,
    unicodeRegExp: false,
    loopEnum: Infinity,
    code: { source: true, esm: true, lines: true },
  });
  const { code, complaints } = withComplaintTable(
    standalone.default(ajv, ajv.compile(withoutProse(schema))),
    schema,
  );
  const validator = code
    .replace(/^"use strict";/, "")
    .replace("export const validate", "const validate")
    .replace(/export default \w+;/, "")
    // What is left of the embedded schema serves to look up known keys, which the shape can do too.
    .replace(/const (schema\d+) = .*;/, "const $1 = shape;")
    .replaceAll(`require("ajv/dist/runtime/ucs2length").default`, "byteLength")
    .replaceAll(`require("ajv/dist/runtime/equal").default`, "equal");
  if (/schema\d+\.[^,\n]*\b(allOf|enum|required)\b/.test(validator)) {
    throw new Error("Cannot drop the schema from ajv's code");
  }
  return `// @ts-nocheck: ajv writes plain JavaScript.
import { byteLength, type Contract, equal, report } from "../runtime.ts";
import type { ${schema.title} } from "../types.ts";

const shape = ${JSON.stringify(shapeOf(schema))};
${validator}
export const contract: Contract<${schema.title}> = {
  shape,
  validate,
  complaints: () => JSON.parse(${JSON.stringify(JSON.stringify(complaints))}),
};
`;
}
