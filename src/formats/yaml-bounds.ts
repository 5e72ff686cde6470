// Two MiB of YAML can hold a million values, and aliases can multiply them. These bounds keep a refusal quick.
import { LIMITS, tooMany } from "../model/base/limits.ts";

/** Aliases copy text too, so this many characters count as one more value. */
const CHARACTERS_PER_VALUE = 32;

/** Each value needs a separator, and those can be counted before any memory is spent on parsing. */
export function requireFewSeparators(text: string, name: string): void {
  if (text.length <= LIMITS.yamlValues) return;
  const separator = /[,\r\n[{]|[-?][ \t]/g;
  for (let count = 0; separator.test(text);) {
    if (++count > LIMITS.yamlValues) throw tooMany(name, LIMITS.yamlValues, "lines, commas and brackets");
  }
}

function requireFewValues(document: unknown, name: string): void {
  const waiting = [document];
  for (let count = 0; waiting.length > 0;) {
    const value = waiting.pop();
    if (typeof value === "string") count += value.length / CHARACTERS_PER_VALUE;
    for (const inner of typeof value === "object" && value ? Object.values(value) : []) {
      waiting.push(inner);
      count++;
    }
    if (count > LIMITS.yamlValues) {
      throw tooMany(name, LIMITS.yamlValues, "values once its aliases are expanded");
    }
  }
}

export function parseBounded(text: string, name: string, parse: (text: string) => unknown): unknown {
  requireFewSeparators(text, name);
  const document = parse(text);
  if (text.includes("*") && text.includes("&")) requireFewValues(document, name);
  return document;
}
