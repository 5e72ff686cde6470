// Phrases that several views share.
import type { Continuation, CriterionView, ItemView, Need, State } from "../../gen/types.ts";
import { plural } from "../model/base/text.ts";
import { DEFAULT_PRIORITY, type Tags } from "../model/record/tags.ts";

/** A goal with a caveat that nobody has approved is never called plain "achieved". */
export function stateWords({ state, unapproved }: { state: State; unapproved?: number }): string {
  return state === "achieved" && unapproved ? `achieved with ${plural(unapproved, "caveat")}` : state;
}

/** A span of time in its one or two largest units. */
export function durationWords(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${Math.floor(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** The priority unless it is the usual one, the labels and the assignee. */
export function tagWords({ priority, labels = [], assignee }: Tags): string {
  const urgency = priority === undefined || priority === DEFAULT_PRIORITY ? [] : [`P${priority}`];
  return [...urgency, ...labels.map((label) => `#${label}`), ...assignee ? [`@${assignee}`] : []].join(" ");
}

export const NEED_WORDS: Record<Need["kind"], string> = {
  question: "has a question",
  stall: "stalled",
  approval: "needs approval",
  regression: "regressed",
  damage: "is damaged",
  link: "is held by a link",
  unlanded: "is proven, and has not landed",
  caveat: "has caveats",
};

export function verdictWords({ verdict, basis }: CriterionView): string {
  return basis ? `${verdict} (${basis})` : verdict;
}

const RESULT_WORDS = {
  pass: "tree kept changing",
  fail: "failed",
  timeout: "timed out",
  "not-run": "could not run",
};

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
