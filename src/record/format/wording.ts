// Phrases about a record, which its README and the other views share.
import type { Continuation, CriterionView, ItemView, State } from "../../../gen/types.ts";
import { plural } from "../../system/text.ts";

/** A goal with a caveat that nobody has approved is never called plain "achieved". */
export function stateWords({ state, unapproved }: { state: State; unapproved?: number }): string {
  return state === "achieved" && unapproved ? `achieved with ${plural(unapproved, "caveat")}` : state;
}

export function verdictWords({ verdict, basis }: CriterionView): string {
  return basis ? `${verdict} (${basis})` : verdict;
}

const RESULT_WORDS = {
  pass: "tree kept changing",
  fail: "failed",
  timeout: "timed out",
  "not-run": "could not run",
};

export const FLAKY = "it had also failed on these very files";

export function itemWords({ state, latest, seenFailing }: ItemView): string {
  if (state === "unproven") return latest ? RESULT_WORDS[latest.result] : "not run yet";
  return seenFailing ? state : `${state}, never seen failing`;
}

/** The continuation's text fields that are set, with their labels. */
export function continuationFields(it: Continuation): [label: string, text: string][] {
  const fields: [string, string | undefined][] = [
    ["Subject", it.subject],
    ["Summary", it.summary],
    ["Defect", it.stableDefect],
    ["Hypothesis", it.hypothesis],
    ["Main failure", it.dominantFailure],
    ["Measured change", it.measurableDelta],
    ["Affects", it.affectedCriteria?.join(", ")],
    ["Regressions", it.regressionRefs?.join(", ")],
    ["Continues", it.priorAttemptID],
    [it.blockerCleared ? "Earlier blocker" : "Blocker", it.blocker],
    ["Resume when", it.blockerCleared ? undefined : it.resumeCondition],
    ["Next action", it.nextAction],
  ];
  return fields.filter((field): field is [string, string] => !!field[1]);
}
