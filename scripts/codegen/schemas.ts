import { dirname, join, relative } from "node:path";

export type Json = null | boolean | number | string | Json[] | Schema;
export interface Schema {
  [keyword: string]: Json | undefined;
}

const FOLDERS = ["records", "files", "commands", "outputs"];

export function isSchema(value: Json | undefined): value is Schema {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A `title` in capitals stands for a flag's value in help. Any other names a type. */
export function isPlaceholder(title: Json | undefined): title is string {
  return typeof title === "string" && /^[A-Z_]+$/.test(title);
}

/** Rebuilds `schema` with `visit` applied to each direct subschema. */
export function mapSubschemas(schema: Schema, visit: (child: Schema, path: string) => Schema): Schema {
  const one = (child: Json | undefined, path: string): Json =>
    isSchema(child) ? visit(child, path) : child ?? null;
  const result = { ...schema };
  for (const keyword of ["items", "additionalProperties", "propertyNames", "if", "then", "else"]) {
    if (keyword in schema) result[keyword] = one(schema[keyword], keyword);
  }
  if (Array.isArray(schema.allOf)) result.allOf = schema.allOf.map((child, n) => one(child, `allOf/${n}`));
  if (isSchema(schema.properties)) {
    const entries = Object.entries(schema.properties);
    result.properties = Object.fromEntries(entries.map(([key, child]) => [
      key,
      one(child, `properties/${encodeURIComponent(key.replaceAll("/", "~1"))}`),
    ]));
  }
  return result;
}

function read(file: string): Schema {
  return JSON.parse(Deno.readTextFileSync(file));
}

/** Replaces every `$ref` with its target. Keywords beside a `$ref` refine the target's. */
function inline(schema: Schema, file: string): Schema {
  const { $ref, $schema: _dialect, definitions: _definitions, ...own } = schema;
  const resolved = mapSubschemas(own, (child) => inline(child, file));
  if (typeof $ref !== "string") return resolved;
  const [path, pointer = ""] = $ref.split("#");
  const targetFile = path ? join(dirname(file), path) : file;
  const target = pointer.split("/").slice(1).reduce<Json | undefined>(
    (node, key) => isSchema(node) ? node[key] : undefined,
    read(targetFile),
  );
  if (!isSchema(target)) throw new Error(`Cannot resolve "${$ref}" in ${file}`);
  return { ...inline(target, targetFile), ...resolved };
}

/** Every titled schema under `root`, self-contained, by a path such as `records/goal`. */
export function loadSchemas(root: string): Map<string, Schema> {
  const files = FOLDERS.flatMap((folder) =>
    [...Deno.readDirSync(join(root, folder))].map(({ name }) => join(root, folder, name)).sort()
  );
  return new Map(
    files.filter((file) => read(file).title).map((file) => [
      relative(root, file).replace(/\.json$/, ""),
      { $schema: read(file).$schema, ...inline(read(file), file) },
    ]),
  );
}
