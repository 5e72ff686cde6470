import { Document, Scalar } from "yaml";
import type { Contract } from "../../../gen/runtime.ts";
import { LIMITS, tooLarge } from "../limits.ts";
import { byteLength, escapeUnicode } from "../text.ts";
import { requireFewSeparators } from "./read-yaml.ts";
import { fieldName, validated } from "./validate.ts";

/** Text that every YAML parser, 1.1 included, reads as itself when it is left unquoted. */
function isPlain(text: string): boolean {
  return /^[A-Za-z]([\w .,/()-]*[\w.)/]|\w*:[0-9a-f]{64})?$/.test(text)
    && !/^(y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$/i.test(text);
}

function quoted(text: string): Scalar | string {
  return isPlain(text) ? text : Object.assign(new Scalar(text), { type: Scalar.QUOTE_DOUBLE });
}

/** Maps become `Map`s, so that keys such as `on` can be quoted too. */
function styled(value: unknown): unknown {
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return value.map(styled);
  if (typeof value !== "object" || value === null) return value;
  return new Map(Object.entries(value).map(([key, item]) => [quoted(key), styled(item)]));
}

export function toYaml(value: unknown): string {
  // `stringify` does the same, but would bring the library's parser with it.
  const text = new Document(styled(value), { aliasDuplicateObjects: false })
    .toString({ lineWidth: 0, indentSeq: false, doubleQuotedAsJSON: true });
  // JSON leaves these raw, but YAML forbids them or takes them for line breaks.
  return escapeUnicode(text, /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g);
}

/** Validates a document and gives the text to store as `name`. */
export function encodeStored<T>(contract: Contract<T>, value: T, name: string): string {
  const text = toYaml(validated(contract, value, {
    code: "invalid-input",
    hint: "Correct that value and try again. Nothing was changed",
    locate: (path) => `Cannot write ${name}: ${fieldName(path)}`,
  }));
  if (byteLength(text) > LIMITS.yamlBytes) throw tooLarge(name, LIMITS.yamlBytes);
  requireFewSeparators(text, name);
  return text;
}
