import type { SetRelationshipsInput } from "../../../gen/types.ts";
import { byID, cycleThrough, RELATIONSHIPS } from "../backlog/graph.ts";
import { type GoalSummary, summarize } from "../backlog/summary.ts";
import { Waits } from "../backlog/waits.ts";
import { GoalError } from "../base/errors.ts";
import { listSome, sortedSet } from "../base/text.ts";
import { goalID, type GoalRecord, withSpec } from "../record/record.ts";
import { requireNoOpenAttempt } from "./guards.ts";

export interface Links {
  parent?: string;
  needs?: readonly string[];
  replaces?: readonly string[];
}

export function withLinks(record: GoalRecord, { parent, needs = [], replaces = [] }: Links): GoalRecord {
  const refs = (names: readonly string[]) => names.toSorted().map((name) => ({ name }));
  const relationships = {
    parentGoalRef: parent ? { name: parent } : undefined,
    dependsOnGoalRefs: refs(needs),
    supersedesGoalRefs: refs(replaces),
  };
  return withSpec(record, { relationships });
}

/** A goal may stay in a cycle that it was already in, if the cycle does not grow. `before` is absent for a new goal. */
export function refuseNewCycle(
  backlog: readonly GoalSummary[],
  before: GoalSummary | undefined,
  after: GoalSummary,
): void {
  const { id } = after;
  const others = backlog.filter((goal) => goal.id !== id);
  const goals = byID(others);
  for (const [kind, targetsOf] of RELATIONSHIPS) {
    const cycleOf = (goal?: GoalSummary) => goal ? cycleThrough(goals.set(id, goal), id, targetsOf) : [];
    const [was, is] = [new Set(cycleOf(before)), cycleOf(after)];
    if (is.every((member) => was.has(member))) continue;
    const message = `Cannot link "${id}": it would form a ${kind.toLowerCase()} cycle among ${listSome(is)}`;
    throw new GoalError("cycle", message, "See the existing links with `goal graph`");
  }
}

/** A parent waits for its parts, so links of both kinds together can leave goals waiting for each other. */
export function refuseDeadlock(
  backlog: readonly GoalSummary[],
  before: GoalSummary | undefined,
  after: GoalSummary,
): void {
  const { id } = after;
  const others = backlog.filter((goal) => goal.id !== id);
  const was = new Set(before && new Waits([...others, before]).cycle(id));
  const is = new Waits([...others, after]).cycle(id) ?? [];
  if (is.every((member) => was.has(member))) return;
  throw new GoalError(
    "cycle",
    `Cannot link "${id}": ${listSome(is)} would wait for each other, as a goal waits for its parts`,
    "See the existing links with `goal graph`",
  );
}

/** Replaces both lists, as the Go implementation does. */
export function setRelationships(
  record: GoalRecord,
  input: SetRelationshipsInput,
  backlog: readonly GoalSummary[],
): GoalRecord {
  requireNoOpenAttempt(record, `change the relationships of "${goalID(record)}"`);
  const before = summarize(record.goal);
  const parent = input.parentGoal ?? (input.clearParent ? undefined : before.parent);
  const next = withLinks(record, { parent, needs: input.dependsOn, replaces: input.supersedes });
  refuseNewCycle(backlog, before, summarize(next.goal));
  return next;
}

/** Makes a goal name `successor` wherever it names `old` as its parent or a prerequisite. */
export function redirectLinks(record: GoalRecord, old: string, successor: string): GoalRecord {
  const { parent, needs = [], replaces } = summarize(record.goal);
  if (parent !== old && !needs.includes(old)) return record;
  const redirect = (id: string) => id === old ? successor : id;
  return withLinks(record, {
    parent: parent && redirect(parent),
    needs: sortedSet(needs.map(redirect)),
    replaces,
  });
}
