// Links between goals. They are read and written while the backlog is locked, so that no cycle can form.
import type { EditInput, SetRelationshipsInput } from "../../gen/types.ts";
import { type Context, type GoalHandle, updateGoal } from "../record/context.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { summarize } from "../record/format/summary.ts";
import { type Backlog, type GoalReader, refuseBroken } from "../record/stores/store.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { resolveID } from "./select.ts";
import { reachable, RELATIONSHIPS } from "./states/graph.ts";
import { edit, type LinkEdit, refuseDeadlock, refuseNewCycle, setRelationships } from "./states/links.ts";

const TRANSIENT: readonly string[] = ["publication-incomplete", "io-error", "lock-timeout"];

/** The backlog, and the broken records that `targets` lead to. */
async function readNeighbours(store: GoalReader, targets: readonly string[]): Promise<Backlog> {
  const { goals, broken } = await store.list();
  const linked = reachable(goals, targets);
  const unreadable = broken.filter(({ goalID }) => linked.has(goalID));
  // A goal that is only unreadable for the moment might link back and close a cycle, so the caller must try again.
  refuseBroken(unreadable.filter(({ code }) => TRANSIENT.includes(code)));
  return { goals, broken: unreadable };
}

/** A goal that arrives with links closes a cycle if others already name it as a missing target. */
export async function refuseCycle(store: GoalReader, record: GoalRecord): Promise<void> {
  const arrival = summarize(record.goal);
  const targets = RELATIONSHIPS.flatMap(([, targetsOf]) => targetsOf(arrival));
  if (targets.length === 0) return;
  const { goals } = await readNeighbours(store, targets);
  // A promoted copy takes the place of its source, with the same links.
  refuseNewCycle(goals, goals.find(({ id }) => id === arrival.id), arrival);
}

/** Turns the prefixes in `--parent` and `--depends-on` into IDs. */
export async function withWholeIDs<Input extends { parent?: string; dependsOn: string[] }>(
  context: Context,
  input: Input,
): Promise<Input> {
  const whole = (flag: string) => async (name: string) => {
    try {
      return await resolveID(context, name);
    } catch (error) {
      const { code, message } = context.ws.failure(error);
      throw new GoalError(code, `${flag}: ${message}`, "See the IDs with `goal list`");
    }
  };
  return {
    ...input,
    parent: input.parent && await whole("--parent")(input.parent),
    dependsOn: await Promise.all(input.dependsOn.map(whole("--depends-on"))),
  };
}

/** Gives a function that refuses new cycles and deadlocks. Call it while the backlog is still locked. */
export async function linkRule(
  store: GoalReader,
  { parent, dependsOn }: LinkEdit,
): Promise<(before: GoalRecord | undefined, after: GoalRecord) => void> {
  const targets = [...dependsOn ?? [], ...parent ? [parent] : []];
  if (targets.length === 0) return () => {};
  const { goals } = await readNeighbours(store, targets);
  const replaced = goals.find(({ id, successor }) => successor && targets.includes(id));
  if (replaced) {
    throw new GoalError(
      "goal-closed",
      `Cannot link to "${replaced.id}": it was replaced`,
      `Name its successor, ${replaced.successor}`,
    );
  }
  return (before, after) => {
    const versions = [before && summarize(before.goal), summarize(after.goal)] as const;
    refuseNewCycle(goals, ...versions);
    refuseDeadlock(goals, ...versions);
  };
}

// `goal edit` and `goal set-relationships`.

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
