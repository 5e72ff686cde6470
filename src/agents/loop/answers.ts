// Finding the JSON in what a model printed, which may be thinking aloud before it and after it.
import { contract } from "../../../gen/files/planner-answer.ts";
import type { PlannerAnswer } from "../../../gen/types.ts";
import { GoalError } from "../../system/errors.ts";
import { fieldName, validated } from "../../system/formats/validate.ts";
import { clip, mapStrings, trim } from "../../system/text.ts";

/** Each failed try may scan to the end, so their number is bounded. */
const MOST_TRIES = 1000;
const HINT = "Print one JSON object";

/** The text from the bracket at `start` to the one that closes it. Brackets inside JSON strings do not count. */
function bracketed(text: string, start: number): string | undefined {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const char = text[index];
    if (inString) {
      if (char === "\\") index++;
      else inString = char !== "\"";
    } else if (char === "\"") inString = true;
    else if (char === "[" || char === "{") depth++;
    else if ((char === "]" || char === "}") && --depth === 0) return text.slice(start, index + 1);
  }
  return undefined;
}

/**
 * The last JSON object, or list of objects, whose text matches `marker`. Prose may hold others, and those are no
 * attempt at an answer. Throws `invalid-input` if there is none, or if the last one is not valid JSON.
 */
export function lastJson(output: string, marker: RegExp): unknown {
  let last: { value: unknown } | { error: string } | undefined;
  const opening = /(\[\s*)?\{\s*["'\w]/g;
  for (let match, tries = 0; tries < MOST_TRIES && (match = opening.exec(output)); tries++) {
    const source = bracketed(output, match.index) ?? output.slice(match.index);
    opening.lastIndex = match.index + 1;
    if (!marker.test(source)) continue;
    try {
      last = { value: JSON.parse(source) };
      opening.lastIndex = match.index + source.length;
    } catch (error) {
      last = { error: Object(error).message };
    }
  }
  if (last && "value" in last) return last.value;
  throw new GoalError(
    "invalid-input",
    last ? `The answer is not valid JSON: ${last.error}` : "The output holds no JSON of the kind asked for",
    HINT,
  );
}

const PLAN = /^\{[^]*\bitems["']?\s*:|^\[[^]*\b(item|verify)["']?\s*:/i;
const EMPTY_LIST = /(^|:)\s*\[\s*\]\s*$/m;

/** Finds the plan in whatever a planner printed. No output, or a bare `[]`, is an empty plan. */
export function parsePlan(output: string): PlannerAnswer {
  const isAttempt = /\b(items?|verify)["']?\s*:/i.test(output);
  if (trim(output) === "" || (EMPTY_LIST.test(output) && !isAttempt)) return { items: [] };
  const found = mapStrings(lastJson(output, PLAN), (text) => trim(text.toWellFormed()));
  return validated(contract, Array.isArray(found) ? { items: found } : found, {
    code: "invalid-input",
    hint: HINT,
    locate: fieldName,
    leniency: { foldKeys: true },
  });
}

export interface ReviewAnswer {
  verdict: "accept" | "reject";
  findings: string[];
}

const MOST_FINDINGS = 20;
const FINDING_LENGTH = 1000;

/** Finds the verdict in what a reviewer printed. Findings may be one text, or a list of texts or objects. */
export function parseReview(output: string): ReviewAnswer {
  const answer = lastJson(output, /^\{[^]*\bverdict\b/) as { verdict?: unknown; findings?: unknown };
  const verdict = typeof answer.verdict === "string" && answer.verdict.toLowerCase();
  if (verdict !== "accept" && verdict !== "reject") {
    throw new GoalError("invalid-input", `The verdict must be "accept" or "reject"`, HINT);
  }
  const findings = [answer.findings ?? []].flat().slice(0, MOST_FINDINGS)
    .map((it) => clip(trim(typeof it === "string" ? it.toWellFormed() : JSON.stringify(it)), FINDING_LENGTH));
  return { verdict, findings: findings.filter(Boolean) };
}
