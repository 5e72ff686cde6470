// What the views of many goals need to know of each.
import type { Execution, Goal, Outcome, Scope } from "../../../gen/types.ts";
import { clip, oneLine } from "../../system/text.ts";
import { approvalsOf, NEEDS_APPROVAL_KEY, unapproved, wasFinishedByApproval } from "./approvals.ts";
import { caveatsOf } from "./caveats.ts";
import type { GoalRecord } from "./record.ts";
import { type Mark, markOf, type Tags, tagsOf } from "./tags.ts";

/** What backlog-wide questions need from one `goal.yaml`. Small, because the index keeps one for each goal. */
export interface GoalSummary extends Tags {
  id: string;
  title: string;
  scope: Scope;
  version: string;
  generation: number;
  lifecycle: number;
  outcome: Outcome;
  execution: Execution;
  parent?: string;
  needs?: string[];
  replaces?: string[];
  items?: number;
  promoted?: true;
  /** It has an open attempt. */
  inAttempt?: true;
  /** Where it was imported from. */
  imported?: Mark;
  /** It has a criterion that only a person can pass. */
  needsApproval?: true;
  /** When it was achieved, or last written after that. */
  achievedAt?: string;
  /** When it was achieved, if it may have a caveat that nobody has approved. Only its whole record can tell. */
  doubtfulSince?: string;

  // The rest is known only of a record that was read in full.
  /** Why it was paused or blocked, or what it waits for. */
  cause?: string;
  caveats?: number;
  unapproved?: number;
  /** The unapproved caveats, one to a line. */
  doubts?: string;
}

function mayHaveCaveats(goal: Goal): boolean {
  const { spec, status } = goal;
  const isSettled = wasFinishedByApproval(goal) || approvalsOf(goal).some(({ tree }) => !tree);
  if (status.outcome !== "achieved" || isSettled) return false;
  // A record with a `baselineTree` is of the first format, which notes `--already-met` only in its evidence.
  return !!(status.caveats?.length || !spec.ledger || spec.lineage || status.baselineTree);
}

export function summarize(goal: Goal): GoalSummary {
  const { metadata, spec, status } = goal;
  const names = (refs: { name: string }[] | null) =>
    refs?.length ? refs.map((ref) => ref.name).sort() : undefined;
  return {
    id: metadata.name,
    title: spec.title,
    scope: spec.scope,
    version: metadata.resourceVersion,
    generation: metadata.generation,
    lifecycle: status.lifecycleGeneration,
    outcome: status.outcome,
    execution: status.execution,
    parent: spec.relationships.parentGoalRef?.name,
    needs: names(spec.relationships.dependsOnGoalRefs),
    replaces: names(spec.relationships.supersedesGoalRefs),
    items: spec.ledger?.length,
    promoted: status.promotion.sourceScope ? true : undefined,
    imported: markOf(goal),
    inAttempt: status.activeAttemptID ? true : undefined,
    needsApproval: metadata.annotations?.[NEEDS_APPROVAL_KEY] ? true : undefined,
    achievedAt: status.outcome === "achieved" ? status.observedAt : undefined,
    doubtfulSince: mayHaveCaveats(goal) ? status.observedAt : undefined,
    ...tagsOf(goal),
  };
}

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
