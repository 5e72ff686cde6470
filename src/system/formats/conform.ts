import type { Shape } from "../../../gen/runtime.ts";

/** How far a source may depart from the canonical form. */
export interface Leniency {
  /** Scalars arrive as strings, as they do from YAML and from flags. */
  stringScalars?: boolean;
  /** Keys match in any letter case. */
  foldKeys?: boolean;
  /** A person typed it: any letter case for choices, `yes` and `no`, blanks, one value for a list of one. */
  typed?: boolean;
  /** Zero and false are values that a caller chose, not ways of leaving a key out. */
  keepZero?: boolean;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Puts a parsed value into canonical form: keys in schema order, defaults filled in, empty optional keys left
 * out. What does not fit is kept as it is, for the validator to report.
 */
export function conform(value: unknown, shape: Shape, leniency: Leniency = {}): unknown {
  if (typeof value === "string") return conformString(value, shape, leniency);
  if (Array.isArray(value)) {
    return shape.items ? value.map((it) => conform(it, shape.items!, leniency)) : value;
  }
  if (!isObject(value)) return value;
  if (!shape.properties) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, item ?? ""]));
  }

  const source = leniency.foldKeys ? withKeysOf(shape.properties, value) : value;
  const result: Record<string, unknown> = {};
  for (const key in shape.properties) {
    const field = shape.properties[key];
    const given = isAbsent(source[key], field, leniency) ? field.default : source[key];
    if (given === undefined) continue;
    const conformed = conform(given, field, leniency);
    if (field.required || field.default !== undefined || !isEmpty(conformed, field, leniency)) {
      result[key] = conformed;
    }
  }
  for (const key in source) {
    if (!Object.hasOwn(shape.properties, key)) {
      Object.defineProperty(result, key, { enumerable: true, value: 0 });
    }
  }
  return result;
}

function conformString(text: string, shape: Shape, { stringScalars, typed }: Leniency): unknown {
  if (shape.type === "string") {
    return typed && shape.enum ? shape.enum.find((choice) => choice === text.toLowerCase()) ?? text : text;
  }
  if (typed && shape.items?.type === "string") return [text];
  if (!stringScalars) return text;
  if (shape.type === "boolean") {
    if ((typed ? /^(true|yes)$/i : /^true$/i).test(text)) return true;
    return (typed ? /^(false|no)$/i : /^false$/i).test(text) ? false : text;
  }
  const numeric = shape.type === "integer" || shape.type === "number";
  return numeric && /^[-+]?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text;
}

function isAbsent(value: unknown, shape: Shape, { typed, keepZero }: Leniency): boolean {
  if (value === undefined || value === null) return true;
  if (keepZero) return value === "" && shape.type === "string" && !shape.nonEmpty;
  return !!typed && shape.type !== "string" && typeof value === "string" && /^(|~|null)$/i.test(value);
}

function isEmpty(value: unknown, shape: Shape, { keepZero }: Leniency): boolean {
  if (keepZero) return false;
  if (Array.isArray(value)) return value.length === 0;
  if (isObject(value)) return !shape.properties && Object.keys(value).length === 0;
  return value === "" || value === 0 || value === false;
}

function withKeysOf(known: object, value: Record<string, unknown>): Record<string, unknown> {
  const spellings = new Map(Object.keys(known).map((key) => [key.toLowerCase(), key]));
  const result: Record<string, unknown> = Object.create(null);
  for (const [key, item] of Object.entries(value)) {
    const proper = spellings.get(key.toLowerCase()) ?? key;
    // A second spelling of one key stays as typed, and so is refused as unknown.
    result[proper !== key && (proper in result || proper in value) ? key : proper] = item;
  }
  return result;
}

export type Path = readonly (string | number)[];

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((node, key) => Object(node)[key], root);
}
