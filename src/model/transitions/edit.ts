import type { EditInput } from "../../../gen/types.ts";
import { summarize } from "../backlog/summary.ts";
import { problemsWhere, refuseAll, THE_GOAL } from "../base/errors.ts";
import { oneLine, sortedSet, trim } from "../base/text.ts";
import { nonBlank } from "../base/validate.ts";
import type { GoalRecord } from "../record/record.ts";
import { tagsOf, withTags } from "../record/tags.ts";
import { withLinks } from "./relationships.ts";

export type Edit = Partial<Omit<EditInput, "goal" | "goalDir" | "goalsRoot" | "expectedResourceVersion">>;

function oneLineText(text: string, flag: string): string {
  return oneLine(nonBlank(text, flag));
}

/** Changes links and tags. The goals that it names are whole IDs. If nothing changes, it gives the same record. */
export function edit(record: GoalRecord, input: Edit): GoalRecord {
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
