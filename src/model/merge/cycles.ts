import type { LinkCycle } from "../../../gen/types.ts";
import { analyze } from "../backlog/graph.ts";
import type { GoalSummary } from "../backlog/summary.ts";
import { listSome } from "../base/text.ts";

/** No command makes a cycle, but two branches can each add half of one. `goals` must be sorted by ID. */
export function linkCycles(goals: readonly GoalSummary[]): LinkCycle[] {
  return analyze(goals).relationships.flatMap(({ relationship, cyclicComponents }) =>
    cyclicComponents.map(({ goalRefs }) => ({
      kind: relationship,
      goalIDs: goalRefs.map(({ name }) => name),
    }))
  );
}

export function describeCycle({ kind, goalIDs }: LinkCycle): string {
  return `The links among ${listSome(goalIDs)} form a ${kind.toLowerCase()} cycle`;
}

export const CYCLE_HINT = "Remove one of the links with `goal edit`. `goal graph` shows them all";
