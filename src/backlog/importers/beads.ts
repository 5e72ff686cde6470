// beads: `.beads/issues.jsonl`, or what `bd export` prints.
import { joinSections } from "../../record/format/markdown.ts";
import { GoalError } from "../../system/errors.ts";
import type { Task } from "../tasks/task.ts";
import type { Entry } from "./entry.ts";
import {
  comment,
  criteriaIn,
  criteriaUnderHeadings,
  holdFor,
  type Importer,
  namedLabels,
  priorityLabel,
  priorityOf,
  typeAmong,
  unplacedStatus,
} from "./importer.ts";
import { hasJsonKey, jsonRows, type Row } from "./rows.ts";

/** The types that beads uses for its own machinery, and never offers as work. */
const MACHINERY = /^(agent|role|rig|message|gate|molecule|merge-request|event)$/;

const statusOf = (row: Row) => row.text("status").toLowerCase() || "open";
const isOver = (row: Row) => /^(closed|pinned|tombstone)$/.test(statusOf(row));

/** What a row is, if it is not a task. */
function otherKind(row: Row): string | undefined {
  const flag = ["ephemeral", "pinned", "is_template"].find((key) => /^(true|1)$/.test(row.text(key)));
  const type = row.text("issue_type");
  return flag ?? /^(tombstone|pinned)$/.exec(statusOf(row))?.[0] ?? MACHINERY.exec(type)?.[0];
}

function linksOf(row: Row): { type: string; target: string; gate: string }[] {
  return row.rows("dependencies").map((link) => ({
    type: link.text("type") || link.text("dependency_type") || "blocks",
    target: link.text("depends_on_id") || link.text("id"),
    gate: link.holds("metadata", "any-children") ? "any" : "all",
  }));
}

function parentsOf(row: Row): string[] {
  const linked = linksOf(row).filter(({ type }) => type === "parent-child").map(({ target }) => target);
  return [...new Set([...row.texts("parent"), ...linked])];
}

/** A merge can leave two rows for one ID, and then the later change counts. */
function latestByID(rows: Row[], unplaced: string[]): Map<string, Row> {
  const byID = new Map<string, Row>();
  for (const row of rows) {
    const kind = row.text("_type");
    const id = kind && kind !== "issue" ? "" : row.required("id");
    const rival = byID.get(id);
    if (!id || rival) unplaced.push(rival ? "older row of an issue" : `${kind} row`);
    const [ours, theirs] = [row, rival].map((it) => Date.parse(it?.text("updated_at") ?? ""));
    if (id && !(theirs > ours)) byID.set(id, row);
  }
  return byID;
}

const EXPORTS = ["issues.jsonl", "beads.jsonl"];
/** beads may touch its database just after it has exported it. */
const EXPORT_LAG_MS = 5000;

/** beads keeps its issues in a Dolt database, and exports them only if it is told to. */
function requireFreshExport(folder: Entry): void {
  const stores = ["embeddeddolt", "dolt"].flatMap((name) => folder.folderAt(name)?.children ?? [])
    .flatMap((database) => database.folderAt(".dolt/noms")?.children ?? []).filter(({ name }) =>
      name !== "LOCK"
    );
  // With a database on a server, only this file shows that `bd` was used.
  const signs = stores.length > 0 ? stores : [folder.fileAt("last-touched") ?? []].flat();
  const exported = EXPORTS.map((name) => folder.fileAt(name)).find(Boolean);
  if (exported && signs.every(({ modified }) => modified <= exported.modified + EXPORT_LAG_MS)) return;
  if (!exported && signs.length === 0 && !folder.fileAt("metadata.json")) return;
  throw new GoalError(
    "invalid-input",
    exported
      ? `${exported.label}: is older than beads' database`
      : `${folder.label}: holds no export of beads' database`,
    `Run \`bd export | goal import -\`${exported ? ", or name that file to import it as it is" : ""}`,
  );
}

export const beads: Importer = {
  reads: "file",
  places(top) {
    const folder = top.name === ".beads" ? top : top.folderAt(".beads");
    if (folder) requireFreshExport(folder);
    return EXPORTS.flatMap((name) => [`.beads/${name}`, name]);
  },
  recognises: (entry) =>
    hasJsonKey(entry, "issue_type") || /\.jsonl$/i.test(entry.name) && !hasJsonKey(entry, "number"),
  read(entry, source, now) {
    const issues = latestByID(jsonRows(entry, source), source.unplaced);
    const children = Map.groupBy(
      [...issues].flatMap(([id, row]) => parentsOf(row).map((parent) => ({ id, parent }))),
      (it) => it.parent,
    );

    function holdOf(row: Row): Task["hold"] {
      if (!/^(open|in_progress)$/.test(statusOf(row))) return holdFor(statusOf(row));
      const until = [row, ...parentsOf(row).map((id) => issues.get(id))].map((it) =>
        it?.text("defer_until") ?? ""
      )
        .find((time) => Date.parse(time) > Date.parse(now));
      return until ? { as: "paused", reason: "It is deferred in the source", until } : undefined;
    }

    function prerequisites(row: Row, unplaced: string[]): string[] {
      return linksOf(row).flatMap(({ type, target, gate }) => {
        if (type === "waits-for") {
          const awaited = (children.get(target) ?? []).map(({ id }) => id).filter((id) =>
            issues.get(id) !== row
          );
          return gate === "any" && awaited.some((id) => isOver(issues.get(id)!)) ? [] : awaited;
        }
        if (type === "blocks" || type === "conditional-blocks") return [target];
        if (type !== "parent-child") unplaced.push(`"${type}" link`);
        return [];
      }).filter((id) => {
        // In beads, a link to an issue that is gone blocks nothing.
        const target = issues.get(id);
        const isKept = target && !(otherKind(target) && isOver(target));
        if (!isKept) unplaced.push("link to an issue that is gone");
        return isKept;
      });
    }

    for (const [id, row] of issues) {
      const kind = otherKind(row);
      if (kind) {
        source.unplaced.push(`${kind} row`);
        continue;
      }
      const [parent, ...otherParents] = parentsOf(row);
      const unplaced = otherParents.map(() => "second parent");
      const [description, accepted] = [row.text("description"), row.text("acceptance_criteria")];
      const { criteria, isLossless } = criteriaIn(accepted);
      source.tasks.push({
        id,
        at: row.at,
        title: row.required("title"),
        objective: joinSections([
          ["", description],
          ["Design", row.text("design")],
          ["Acceptance criteria", isLossless ? "" : accepted],
        ]),
        criteria: accepted ? criteria : criteriaUnderHeadings(description),
        parent,
        dependsOn: prerequisites(row, unplaced),
        priority: priorityOf(row.text("priority")),
        impliedType: typeAmong([row.text("issue_type")]),
        labels: [
          ...row.texts("labels"),
          ...namedLabels({ type: row.text("issue_type"), ...priorityLabel(row.text("priority")) }),
        ],
        assignee: row.text("assignee"),
        ...isOver(row) ? { finished: "achieved" } : { hold: holdOf(row) },
        notes: [
          { message: row.text("notes") },
          ...row.rows("comments").map((it) =>
            comment(it.text("author"), it.text("created_at"), it.text("text"))
          ),
          { message: row.text("close_reason") },
        ],
        unplaced: [...unplaced, ...row.unplaced(), ...holdOf(row) ? [] : unplacedStatus(statusOf(row))],
      });
    }
  },
};
