import { clip, oneLine } from "../../system/text.ts";
import { unapproved } from "./approvals.ts";
import { caveatsOf } from "./caveats.ts";
import type { GoalRecord } from "./record.ts";
import { type GoalSummary, summarize } from "./summary.ts";

const CAUSE_LIMIT = 300;

/** A goal's summary, with what only its whole record can tell. */
export function summarizeWhole(record: GoalRecord): GoalSummary {
  const { outcome, execution } = record.goal.status;
  const caveats = outcome === "achieved" ? caveatsOf(record) : [];
  const doubts = unapproved(caveats, record.goal);
  const stopped = outcome === "open" && execution !== "active"
    && record.attempts.find(({ spec }) => spec.blocker);
  return {
    ...summarize(record.goal),
    cause: stopped ? clip(oneLine(stopped.spec.blocker!), CAUSE_LIMIT) : undefined,
    caveats: caveats.length || undefined,
    unapproved: doubts.length || undefined,
    doubts: doubts.map(({ kind, detail }) => `${kind}: ${clip(detail, CAUSE_LIMIT)}`).join("\n") || undefined,
  };
}
