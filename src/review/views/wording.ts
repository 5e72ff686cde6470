// Phrases that several views share.
import type { Need, Spend } from "../../../gen/types.ts";
import { DEFAULT_PRIORITY, type Tags } from "../../record/format/tags.ts";
import { plural } from "../../system/text.ts";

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

const dollars = (amount: number): string => `$${amount.toFixed(amount < 0.01 ? 4 : 2)}`;

/** Such as "3 calls, 12,400 tokens, $0.31". */
export function spendWords({ calls, tokens, costUSD }: Spend): string {
  return [
    plural(calls, "call"),
    tokens && `${String(tokens).replace(/\B(?=(\d{3})+$)/g, ",")} tokens`,
    costUSD && dollars(costUSD),
  ].filter(Boolean).join(", ");
}
