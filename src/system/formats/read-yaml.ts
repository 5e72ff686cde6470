// Stored records are read with js-yaml, which is over ten times faster than the library that writes them.
import { defineScalarTag, FAILSAFE_SCHEMA, loadAll, mergeTag, nullCoreTag, YAMLException } from "js-yaml";
import type { Contract } from "../../../gen/runtime.ts";
import { GoalError, RECOVER_HINT } from "../errors.ts";
import { LIMITS, tooMany } from "../limits.ts";
import { mapStrings } from "../text.ts";
import { isObject } from "./conform.ts";
import { fieldName, validated } from "./validate.ts";

/** Every scalar but null stays a string, so a title such as `1e3` keeps its spelling. Schemas supply types. */
const STRINGS = FAILSAFE_SCHEMA.withTags(
  nullCoreTag,
  mergeTag,
  ["int", "bool", "float"].map((type) =>
    defineScalarTag(`tag:yaml.org,2002:${type}`, { resolve: (source) => source, identify: () => false })
  ),
);
const BOUNDS = { maxAliases: LIMITS.yamlAliases, maxDepth: LIMITS.yamlDepth };

const RAW_CONTROLS = /[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/g;
const GO_QUIRKS = /[\x01-\x09\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]|\.(inf|nan)$/im;
const GO_FLOATS: Record<string, string> = { ".inf": "+Inf", "-.inf": "-Inf", ".nan": "NaN" };

/**
 * Reads what only the Go implementation writes as it reads it back, since its digests cover that reading:
 * unquoted text loses its tabs, `.inf` and `.nan` are respelled, and raw control characters are allowed.
 */
function parseWithGoQuirks(text: string): unknown {
  const unquoted = defineScalarTag("!unquoted", {
    implicit: true,
    resolve: (source) => Object.hasOwn(GO_FLOATS, source) ? GO_FLOATS[source] : source.replaceAll("\t", ""),
    identify: () => false,
  });
  // The parser refuses control characters, so private-use ones stand in for them.
  const standIns = new Map<string, string>();
  const disguised = text.replace(RAW_CONTROLS, (char) => {
    const standIn = String.fromCodePoint(0x100000 + (char.charCodeAt(0) ^ 0x8000));
    standIns.set(standIn, char);
    return standIn;
  });
  const [value] = loadAll(disguised, {
    schema: STRINGS.withTags(unquoted),
    ...BOUNDS,
    ...standIns.size && { maxAliases: 0 },
  });
  if (standIns.size === 0) return value;
  return mapStrings(
    value,
    (it) => it.replace(/[\u{100000}-\u{10ffff}]/gu, (char) => standIns.get(char) ?? char),
  );
}

export function parseStored(text: string): unknown {
  return GO_QUIRKS.test(text) ? parseWithGoQuirks(text) : loadAll(text, { schema: STRINGS, ...BOUNDS })[0];
}

/** Refuses a file that a merge left unfinished, by that name. */
export function refuseConflictMarkers(text: string, name: string): void {
  const marker = /^<{7}( |$)/m.exec(text);
  if (!marker || !/^>{7}( |$)/m.test(text)) return;
  throw new GoalError(
    "merge-conflict",
    `${name}:${text.slice(0, marker.index).split("\n").length}: holds merge-conflict markers`,
    "Run `goal merge`",
  );
}

export function decodeStored<T>(contract: Contract<T>, text: string, name: string): T {
  const invalid = (message: string) => new GoalError("invalid-record", message, RECOVER_HINT);
  if (text.startsWith("\ufeff")) {
    throw invalid(`${name}: starts with a byte-order mark, which records may not have`);
  }
  try {
    return validated(contract, parseBounded(text, name, parseStored), {
      code: "invalid-record",
      hint: RECOVER_HINT,
      locate: (path) => `${name}: ${fieldName(path)}`,
      leniency: { stringScalars: true },
    });
  } catch (error) {
    refuseConflictMarkers(text, name);
    if (!(error instanceof YAMLException)) throw error;
    const place = error.mark ? `:${error.mark.line + 1}:${error.mark.column + 1}` : "";
    throw invalid(`${name}${place}: not valid YAML: ${error.reason}`);
  }
}

// Two MiB of YAML can hold a million values, and aliases can multiply them. These bounds keep a refusal quick.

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

/** Quotes what people leave bare and YAML would refuse or cut: a title with `: ` or ` #`, and `@name`. */
function withQuotes(yaml: string): string {
  return yaml
    .replace(/^(title: +)([^\s"'|>].*?)[ \t]*$(?!\n[ \t]+\S)/im, (_, key, text) => key + JSON.stringify(text))
    .replace(
      /^(?:(?:assignee|reporter):| *-) .*/gim,
      (line) => line.replace(/((?:^ *-|^\w+:|\[|,) *)(@[^\s,\]"']+)(?= *($|[,\]]))/g, `$1"$2"`),
    );
}

/** Reads the mapping in a Markdown file's front matter, or in a tool's settings. Scalars stay strings. */
export function parseFrontMatter(yaml: string, name: string): Record<string, unknown> {
  try {
    const value = parseBounded(withQuotes(yaml), name, parseStored);
    return isObject(value) ? value : {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = (error.mark?.line ?? 0) + 1;
    throw new GoalError(
      "invalid-input",
      `${name}:${line}: not valid YAML: ${error.reason}`,
      "Correct that line",
    );
  }
}
