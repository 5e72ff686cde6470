// Finding the JSON in what a model printed, which may be thinking aloud before it and after it.
import { GoalError } from "../base/errors.ts";

/** Each failed try may scan to the end, so their number is bounded. */
const MOST_TRIES = 1000;

const OPENINGS = { list: /\[\s*\{\s*["'\w]/g, object: /\{\s*["'\w]/g };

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
export function lastJson(output: string, marker: RegExp, kind: keyof typeof OPENINGS = "object"): unknown {
  let last: { value: unknown } | { error: string } | undefined;
  const opening = new RegExp(OPENINGS[kind]);
  for (let match, tries = 0; tries < MOST_TRIES && (match = opening.exec(output)); tries++) {
    const source = bracketed(output, match.index) ?? output.slice(match.index);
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
    last
      ? `The ${kind} is not valid JSON: ${last.error}`
      : `The output holds no JSON ${kind} of the kind asked for`,
    `Print one JSON ${kind}`,
  );
}
