import equal from "fast-deep-equal";

/** What a reader needs from a schema to put a parsed value into canonical form. */
export interface Shape {
  type?: "string" | "integer" | "number" | "boolean" | "array" | "object";
  required?: true;
  /** Present on keys that are always written. Other optional keys are left out when empty. */
  default?: unknown;
  /** An empty string is an error here, not a way of leaving the key out. */
  nonEmpty?: true;
  enum?: string[];
  /** What stands for the value of a command's input in help, such as FILE. */
  placeholder?: string;
  items?: Shape;
  properties?: Record<string, Shape>;
}

/** One way in which a value breaks a schema, as ajv reports it. */
export interface Violation {
  keyword: string;
  instancePath: string;
  params: Record<string, unknown>;
  /** The path of the `then` or `else` whose rule it breaks. */
  condition?: string;
  /** Set when the fault is in a key, not in its value. */
  propertyName?: string;
}

/** What a validator calls for each violation. Gives how many there are now. */
export function report(
  found: Violation[],
  keyword: string,
  instancePath: string,
  params: Violation["params"],
  condition?: string,
  propertyName?: string,
): number {
  return found.push({ keyword, instancePath, params, condition, propertyName });
}

/** A schema, compiled. */
export interface Contract<T> {
  shape: Shape;
  validate: ((value: unknown) => value is T) & { errors?: Violation[] | null };
  /** What each pattern means, by the pattern, and when each `then` or `else` applies, by its path. */
  comments: Record<string, string>;
}

/** The record format counts lengths in UTF-8 bytes, so this stands in for ajv's count of code points. */
export function byteLength(text: string): number {
  return /^[\x00-\x7f]*$/.test(text) ? text.length : new TextEncoder().encode(text).length;
}

const HELPERS = { "ajv/dist/runtime/ucs2length": byteLength, "ajv/dist/runtime/equal": equal };

/** ajv's code asks for its helpers with `require`, even in an ES module. */
export function require(name: keyof typeof HELPERS): { default: unknown } {
  return { default: HELPERS[name] };
}
