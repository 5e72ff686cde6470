import type { Goal } from "../../../gen/types.ts";
import { LIMITS } from "../base/limits.ts";
import { repeated } from "../base/text.ts";
import { GOAL_FILE } from "./layout.ts";

/** The rules within `goal.yaml` that no schema can state. */
export function* goalProblems({ metadata, spec, status }: Goal, folder: string): Generator<string> {
  const at = `${GOAL_FILE}:`;
  if (metadata.name !== folder) {
    yield `${at} metadata.name is "${metadata.name}", but its folder is "${folder}"`;
  }

  const { parentGoalRef, dependsOnGoalRefs, supersedesGoalRefs } = spec.relationships;
  let links = 0;
  for (
    const [key, refs] of [
      ["parentGoalRef", parentGoalRef && [parentGoalRef]],
      ["dependsOnGoalRefs", dependsOnGoalRefs],
      ["supersedesGoalRefs", supersedesGoalRefs],
    ] as const
  ) {
    if (!refs?.length) continue;
    const names = refs.map((ref) => ref.name);
    links += names.length;
    if (names.includes(metadata.name)) yield `${at} spec.relationships.${key} names the goal itself`;
    for (const name of repeated(names)) yield `${at} spec.relationships.${key} repeats "${name}"`;
  }
  if (links > LIMITS.relationships) {
    yield `${at} spec.relationships has ${links} references, past the limit of ${LIMITS.relationships}`;
  }

  if (!status.plans?.length) return;
  for (const id of repeated(status.plans.map((plan) => plan.planID))) {
    yield `${at} status.plans repeats "${id}"`;
  }
  if (status.plans.slice(0, -1).some((plan) => plan.state === "active")) {
    yield `${at} status.plans has an active plan that is not the last`;
  }
}
