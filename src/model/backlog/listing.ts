import type { ListedGoal, ListInput } from "../../../gen/types.ts";
import { DEFAULT_PRIORITY } from "../record/tags.ts";
import { Standings } from "./state.ts";
import type { GoalSummary } from "./summary.ts";

export function listedGoal(
  goal: GoalSummary,
  standings: Standings,
  claimedBy: string | undefined,
): ListedGoal {
  return {
    goalID: goal.id,
    goalRef: goal.id,
    title: goal.title,
    scope: goal.scope,
    resourceVersion: goal.version,
    generation: goal.generation,
    lifecycleGeneration: goal.lifecycle,
    outcome: goal.outcome,
    execution: goal.execution,
    items: goal.items,
    ...standings.of(goal),
    priority: goal.priority ?? DEFAULT_PRIORITY,
    labels: goal.labels,
    assignee: goal.assignee,
    successor: standings.successor(goal),
    claimedBy: goal.outcome === "open" ? claimedBy : undefined,
    parent: goal.parent,
    dependsOn: goal.needs,
    caveats: goal.caveats,
    unapproved: goal.unapproved,
  };
}

/** `parent` and `dependsOn` are whole IDs. */
export function matches(goal: GoalSummary, filter: Partial<ListInput>, standings: Standings): boolean {
  const { outcome, execution, parent, priority, assignee, state, dependsOn = [], label = [] } = filter;
  const text = filter.match?.toLowerCase();
  return (!outcome || outcome === goal.outcome) && (!execution || execution === goal.execution)
    && (!parent || parent === goal.parent) && (!assignee || assignee === goal.assignee)
    && (priority === undefined || priority === (goal.priority ?? DEFAULT_PRIORITY))
    && dependsOn.every((id) => goal.needs?.includes(id)) && label.every((it) => goal.labels?.includes(it))
    && (!text || goal.id.includes(text) || goal.title.toLowerCase().includes(text))
    && (!state || state === standings.of(goal).state);
}
