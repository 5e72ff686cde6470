import type { EditInput, SetRelationshipsInput } from "../../../gen/types.ts";
import { goalID, type GoalRecord, withLinks } from "../../record/format/record.ts";
import { type GoalSummary, summarize } from "../../record/format/summary.ts";
import { tagsOf, withTags } from "../../record/format/tags.ts";
import { requireNoOpenAttempt } from "../../record/transitions/guards.ts";
import { GoalError, problemsWhere, refuseAll, THE_GOAL } from "../../system/errors.ts";
import { nonBlank } from "../../system/formats/validate.ts";
import { listSome, oneLine, sortedSet, trim } from "../../system/text.ts";
import { byID, cycleThrough, RELATIONSHIPS, Waits } from "./graph.ts";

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

export type LinkEdit = Partial<Omit<EditInput, "goal" | "goalDir" | "goalsRoot" | "expectedResourceVersion">>;

function oneLineText(text: string, flag: string): string {
  return oneLine(nonBlank(text, flag));
}

/** Changes links and tags. The goals that it names are whole IDs. If nothing changes, it gives the same record. */
export function edit(record: GoalRecord, input: LinkEdit): GoalRecord {
  const { dependsOn = [], label = [], removeDependsOn = [], removeLabel = [] } = input;
  const { id, parent, needs = [], replaces, labels = [] } = summarize(record.goal);
  refuseAll("usage", [
    ...problemsWhere(
      [input.parent && input.clearParent, "--parent cannot go with --clear-parent"],
      [input.assignee && input.clearAssignee, "--assignee cannot go with --clear-assignee"],
    ),
    ...removeLabel.filter((it) => !labels.includes(trim(it))).map((it) => `"${id}" has no label "${it}"`),
  ], `See the goal with \`goal show ${THE_GOAL}\``);
  refuseAll(
    "cycle",
    [input.parent, ...dependsOn].includes(id) ? [`Cannot link "${id}" to itself`] : [],
    "Name another goal",
  );

  const links = {
    parent: input.clearParent ? undefined : input.parent ?? parent,
    needs: sortedSet([...needs.filter((it) => !removeDependsOn.includes(it)), ...dependsOn]),
    replaces,
  };
  const isRelinked = links.parent !== parent || links.needs.join() !== needs.join();
  const edited = withTags(isRelinked ? withLinks(record, links) : record, {
    priority: input.priority,
    labels: [
      ...labels.filter((it) => !removeLabel.map(trim).includes(it)),
      ...label.map((it) => oneLineText(it, "--label")),
    ],
    assignee: input.clearAssignee ? "" : input.assignee && oneLineText(input.assignee, "--assignee"),
  });
  return isRelinked || JSON.stringify(tagsOf(edited.goal)) !== JSON.stringify(tagsOf(record.goal))
    ? edited
    : record;
}
