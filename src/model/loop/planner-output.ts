import { contract as ledgerFile } from "../../../gen/files/ledger-file.ts";
import type { ItemDraft } from "../../../gen/types.ts";
import { mapStrings, trim } from "../base/text.ts";
import { fieldName, validated } from "../base/validate.ts";
import { lastJson } from "./answers.ts";

const HINT = "Print one JSON list of {\"item\": \"...\", \"verify\": \"...\"}";
const ATTEMPT = /\b(item|verify)\b["']?\s*:/i;
const EMPTY_LIST = /(^|:)\s*\[\s*\]\s*\}?\s*$/m;

/** Finds the plan in whatever a planner printed. No output, or a bare `[]`, is an empty plan. */
export function parsePlan(output: string): ItemDraft[] {
  if (trim(output) === "" || (EMPTY_LIST.test(output) && !ATTEMPT.test(output))) return [];
  const plan = mapStrings(lastJson(output, ATTEMPT, "list"), (text) => trim(text.toWellFormed()));
  return validated(ledgerFile, plan, {
    code: "invalid-input",
    hint: HINT,
    locate: fieldName,
    leniency: { foldKeys: true },
  });
}
