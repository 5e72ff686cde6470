// GitHub: what `gh issue list --json FIELDS` prints.
import {
  comment,
  criteriaUnderHeadings,
  endingOf,
  type Importer,
  namedLabels,
  priorityOf,
  typeAmong,
} from "./importer.ts";
import { hasJsonKey, jsonRows, type Row } from "./rows.ts";

const repositoryOf = (issue: Row) => /([^/]+\/[^/]+)\/(?:issues|pull)\/\d+$/.exec(issue.text("url"))?.[1];
const numberOf = (issue: Row) =>
  issue.text("number") || /\d+$/.exec(issue.text("url"))?.[0] || issue.required("number");
const isClosed = (issue: Row) =>
  /^(closed|merged)$/i.test(issue.text("state")) || issue.text("closed") === "true";

/** The issues in a field that is `{nodes, totalCount}`, or a plain list. */
function linked(issue: Row, key: string): Row[] {
  return issue.rows(key).flatMap((row) => row.has("nodes") ? row.rows("nodes") : [row]);
}

/** GitHub has no priority field, so projects use labels such as `P1` and `priority: high`. */
function priorityAmong(labels: string[]): number | undefined {
  return labels.map((label) => priorityOf(/^(?:priority\W+|(?=p\d))(\w+)/i.exec(label)?.[1] ?? ""))
    .find((priority) => priority !== undefined);
}

export const github: Importer = {
  reads: "file",
  places: () => [],
  recognises: (entry) => hasJsonKey(entry, "(number|url)") || /^\s*\[\s*\]\s*$/.test(entry.text),
  read(entry, source) {
    const issues = jsonRows(entry, source);
    const home = source.name = issues[0] && repositoryOf(issues[0]);
    // Numbers repeat across repositories, so an ID starts with the repository's name where the export has it.
    const idOf = (issue: Row) =>
      `${home ? (repositoryOf(issue) ?? home).split("/")[1] : "issue"}-${numberOf(issue)}`;
    const listed = new Set(issues.map(idOf));
    const isKept = (issue: Row) => listed.has(idOf(issue)) || !isClosed(issue);
    /** An export may have only one end of a link, so the other end is looked up here. */
    const issuesThatName = (key: string) =>
      Map.groupBy(
        issues.flatMap((issue) => linked(issue, key).map((other) => ({ issue, other }))),
        ({ other }) => idOf(other),
      );
    const [parents, blockers] = [issuesThatName("subIssues"), issuesThatName("blocking")];

    for (const issue of issues) {
      if (issue.has("pull_request") || /\/pull\/\d+$/.test(issue.text("url"))) {
        source.unplaced.push("pull request");
        continue;
      }
      const id = idOf(issue);
      const ends = (key: string, others: typeof parents) =>
        [...linked(issue, key), ...others.get(id)?.map((it) => it.issue) ?? []].filter(isKept).map(idOf);
      const [labels, [assignee, ...others]] = [
        issue.texts("labels", "name"),
        issue.texts("assignees", "login"),
      ];
      const ending = endingOf(issue.text("stateReason")) ?? "achieved";
      source.tasks.push({
        id,
        sourceID: issue.text("url") || `#${issue.text("number")}`,
        at: issue.at,
        title: issue.required("title"),
        objective: issue.text("body"),
        criteria: criteriaUnderHeadings(issue.text("body")),
        parent: ends("parent", parents)[0],
        dependsOn: ends("blockedBy", blockers),
        priority: priorityAmong(labels),
        impliedType: typeAmong(issue.texts("issueType", "name")) ?? typeAmong(labels),
        labels: [
          ...labels,
          ...namedLabels({
            type: issue.texts("issueType", "name"),
            milestone: issue.texts("milestone", "title"),
            assignee: others,
          }),
        ],
        assignee,
        finished: isClosed(issue) ? ending : undefined,
        notes: issue.rows("comments").map((it) =>
          comment(it.texts("author", "login").join(), it.text("createdAt"), it.text("body"))
        ),
        unplaced: issue.unplaced(),
      });
    }
  },
};
