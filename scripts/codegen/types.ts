import { compile } from "json-schema-to-typescript";
import { isPlaceholder, isSchema, mapSubschemas, type Schema } from "./schemas.ts";

/** One TypeScript declaration for each titled schema, as a value looks once defaults are filled in. */
export async function generateTypes(schemas: Iterable<Schema>): Promise<string> {
  const named = new Map<string, Schema>();

  function simplify(schema: Schema): Schema {
    // Conditions and lengths refine values, not types.
    const { allOf: _allOf, minItems: _minItems, maxItems: _maxItems, propertyNames: _names, ...kept } =
      schema;
    const simple = mapSubschemas(kept, simplify);
    if (isSchema(schema.properties)) {
      const defaulted = Object.entries(schema.properties).filter(([, it]) => isSchema(it) && "default" in it);
      const required = Array.isArray(schema.required) ? schema.required : [];
      simple.required = [...required, ...defaulted.map(([key]) => key)];
    }
    if (typeof schema.title !== "string" || isPlaceholder(schema.title)) {
      return { ...simple, title: undefined };
    }
    if (!named.has(schema.title) || schema.$schema) named.set(schema.title, simple);
    return { tsType: schema.title, description: schema.description };
  }

  for (const schema of schemas) simplify(schema);
  const declarations = [...named].sort(([a], [b]) => a < b ? -1 : 1).map(([name, schema]) =>
    compile(schema as Parameters<typeof compile>[0], name, { bannerComment: "" })
  );
  return (await Promise.all(declarations)).join("\n");
}
