import type { BrokenRecord, GoalList } from "../../../gen/types.ts";
import { API_VERSION } from "../record/record.ts";
import type { GoalSummary } from "./summary.ts";

export const DEFAULT_LIMIT = 20;

/** One page of goals. A limit of 0 means the default. */
export function listing(
  goals: readonly GoalSummary[],
  { limit, offset }: { limit: number; offset: number },
  problems: BrokenRecord[],
): GoalList {
  const page = goals.slice(offset, offset + (limit || DEFAULT_LIMIT));
  return {
    apiVersion: API_VERSION,
    kind: "GoalList",
    goals: page.map((goal) => ({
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
    })),
    returned: page.length,
    total: goals.length,
    truncated: page.length < goals.length,
    offset: offset || undefined,
    problems: problems.length > 0 ? problems : undefined,
  };
}
