// `goal edit` and `goal set-relationships`.
import type { EditInput, SetRelationshipsInput } from "../../../gen/types.ts";
import { summarize } from "../../model/backlog/summary.ts";
import { GoalError, THE_GOAL } from "../../model/base/errors.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { edit } from "../../model/transitions/edit.ts";
import { setRelationships } from "../../model/transitions/relationships.ts";
import { type GoalHandle, updateGoal } from "../context.ts";
import { linkRule, readNeighbours, withWholeIDs } from "./links.ts";

export function editGoal(goal: GoalHandle, given: EditInput): Promise<GoalRecord> {
  const { goal: _goal, goalDir: _dir, goalsRoot: _root, expectedResourceVersion: _version, ...changes } =
    given;
  if (
    !Object.values(changes).some((value) => Array.isArray(value) ? value.length > 0 : value || value === 0)
  ) {
    throw new GoalError("usage", "There is nothing to change", "Run `goal edit --help`");
  }
  return goal.goals.exclusively(async (store) => {
    const input = await withWholeIDs(goal, given);
    const requireSound = await linkRule(store, input);
    return updateGoal(goal, input, (record) => {
      // A prefix is matched against the goal's own prerequisites first, since one of them may no longer exist.
      const { needs = [] } = summarize(record.goal);
      const removeDependsOn = input.removeDependsOn.map((name) => {
        const [only, another] = needs.includes(name) ? [name] : needs.filter((id) => id.startsWith(name));
        if (only && !another) return only;
        const cause = `"${name}" names ${only ? "several" : "none"} of the prerequisites of "${goal.id}"`;
        throw new GoalError(
          only ? "ambiguous-goal" : "not-found",
          cause,
          `See them with \`goal show ${THE_GOAL}\``,
        );
      });
      const edited = edit(record, { ...input, removeDependsOn });
      requireSound(record, edited);
      return edited;
    });
  });
}

export function replaceLinks(goal: GoalHandle, input: SetRelationshipsInput): Promise<GoalRecord> {
  if (input.parentGoal && input.clearParent) {
    throw new GoalError("usage", "--parent-goal cannot go with --clear-parent", "Give only one");
  }
  const { warn } = goal.ws.system;
  const targets = [...input.dependsOn, ...input.supersedes, ...input.parentGoal ? [input.parentGoal] : []];
  return goal.goals.exclusively(async (store) => {
    const { goals, broken } = await readNeighbours(store, targets);
    const record = await updateGoal(goal, input, (current) => setRelationships(current, input, goals));
    for (const { goalID } of broken) warn(`"${goalID}" is broken, so cycles through it were not looked for`);
    const known = new Set([...goals.map(({ id }) => id), ...broken.map(({ goalID }) => goalID)]);
    for (const name of targets) if (!known.has(name)) warn(`There is no goal "${name}" yet`);
    return record;
  });
}
