import { contract as ledgerFile } from "../../../gen/files/ledger-file.ts";
import type { ItemDraft } from "../../../gen/types.ts";
import { GoalError } from "../base/errors.ts";
import { mapStrings, trim } from "../base/text.ts";
import { fieldName, validated } from "../base/validate.ts";

const HINT = "Print one JSON list of {\"item\": \"...\", \"verify\": \"...\"}";
/** Each failed try may scan to the end, so their number is bounded. */
const MOST_TRIES = 200;

/** The text from the `[` at `start` to its matching `]`. Brackets inside JSON strings do not count. */
function bracketed(text: string, start: number): string | undefined {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const char = text[index];
    if (inString) {
      if (char === "\\") index++;
      else inString = char !== "\"";
    } else if (char === "\"") inString = true;
    else if (char === "[") depth++;
    else if (char === "]" && --depth === 0) return text.slice(start, index + 1);
  }
  return undefined;
}

/**
 * Finds the plan in whatever a planner printed: the last JSON list of objects, since a model may think aloud
 * first. No output, or a bare `[]`, is an empty plan. Anything else is refused with the reason.
 */
export function parsePlan(output: string): ItemDraft[] {
  let last: { value: unknown } | { error: string } | undefined;
  const opening = /\[\s*\{\s*["'\w]/g;
  for (let match, tries = 0; tries < MOST_TRIES && (match = opening.exec(output)); tries++) {
    const source = bracketed(output, match.index) ?? output.slice(match.index);
    // Prose may hold other lists, and they are not attempts at a plan.
    const isAttempt = /\b(item|verify)\b["']?\s*:/i.test(source);
    try {
      const value: unknown = JSON.parse(source);
      opening.lastIndex = match.index + source.length;
      if (isAttempt || !last) last = { value };
    } catch (error) {
      if (isAttempt || !last) last = { error: Object(error).message };
    }
  }
  if (!last && (trim(output) === "" || /(^|:)\s*\[\s*\]\s*\}?\s*$/m.test(output))) return [];
  if (!last) throw new GoalError("invalid-input", "The output holds no JSON list of items", HINT);
  if ("error" in last) {
    throw new GoalError("invalid-input", `The list is not valid JSON: ${last.error}`, HINT);
  }
  return validated(ledgerFile, mapStrings(last.value, (text) => trim(text.toWellFormed())), {
    code: "invalid-input",
    hint: HINT,
    locate: fieldName,
    leniency: { foldKeys: true },
  });
}
