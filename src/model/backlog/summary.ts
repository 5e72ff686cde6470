import type { Execution, Goal, Outcome, Scope } from "../../../gen/types.ts";
import { type Mark, markOf } from "../import/mark.ts";

/** What backlog-wide questions need from one `goal.yaml`. Small, because the index keeps one for each goal. */
export interface GoalSummary {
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
  };
}
