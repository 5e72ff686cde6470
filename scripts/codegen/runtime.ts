/** What a reader needs from a schema to put a parsed value into canonical form. */
export interface Shape {
  type?: "string" | "integer" | "number" | "boolean" | "array" | "object";
  required?: true;
  /** Present on keys that are always written. Other optional keys are left out when empty. */
  default?: unknown;
  /** An empty string is an error here, not a way of leaving the key out. */
  nonEmpty?: true;
  enum?: string[];
  items?: Shape;
  properties?: Record<string, Shape>;
}

/** One way in which a value can break a schema. */
export interface Complaint {
  /** The field. Each `null` stands for a list index or a key that is known only at run time. */
  path: (string | null)[];
  message: string;
  kind: "value" | "limit" | "other";
}

/** A complaint's number, then the parts of its path that it left open. */
export type Violation = [complaint: number, ...steps: (string | number)[]];

/** A schema, compiled. */
export interface Contract<T> {
  shape: Shape;
  validate: ((value: unknown) => value is T) & { errors?: Violation[] | null };
  complaints(): Complaint[];
}

export function report(violations: Violation[] | null, ...violation: Violation): Violation[] {
  (violations ??= []).push(violation);
  return violations;
}

/** The record format counts lengths in UTF-8 bytes, so this stands in for ajv's count of code points. */
export function byteLength(text: string): number {
  return /^[\x00-\x7f]*$/.test(text) ? text.length : new TextEncoder().encode(text).length;
}

/** Stands in for ajv's deep equality: the schemas compare only scalars. */
export function equal(a: unknown, b: unknown): boolean {
  return a === b;
}
