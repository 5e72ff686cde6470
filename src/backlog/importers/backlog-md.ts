// Backlog.md: `backlog/`, with one Markdown file for each task.
import type { NoteDraft } from "../../record/format/evidence.ts";
import { joinSections, sections, splitFrontMatter } from "../../record/format/markdown.ts";
import { namesCriteria } from "../../record/transitions/migration.ts";
import { parseFrontMatter } from "../../system/formats/read-yaml.ts";
import { sortedBy, trim } from "../../system/text.ts";
import type { Source, Task } from "../tasks/task.ts";
import type { Entry } from "./entry.ts";
import {
  collecting,
  comment,
  criteriaIn,
  endingOf,
  holdFor,
  type Importer,
  namedLabels,
  priorityLabel,
  priorityOf,
  typeAmong,
  unplacedStatus,
} from "./importer.ts";
import { Row } from "./rows.ts";

const TASK_FILE = /^[a-z]+-[^ ]*\d.*\.md$/i;
const MARKED = /^<!-- (?:SECTION:)?([A-Z_]+):BEGIN -->(.*?)<!-- (?:SECTION:)?\1:END -->$/gms;
/** The headings that the tool's own markers stand for. */
const HEADINGS: Record<string, string> = {
  DESCRIPTION: "Description",
  AC: "Acceptance Criteria",
  DOD: "Definition of Done",
  PLAN: "Implementation Plan",
  NOTES: "Implementation Notes",
  COMMENTS: "Comments",
  COMMENT: "Comments",
  FINAL_SUMMARY: "Final Summary",
};

/** Each comment is `author:` and `created:` lines, then its text between two `---` lines. */
function commentsIn(text: string): NoteDraft[] {
  const entries = text.split(
    /<!-- COMMENT:(?:BEGIN|END) -->|^(?=author: .*\ncreated: )|(?<=^---\n\n)(?=created: )/m,
  );
  return entries.map((entry) => {
    const [, head = "", body = entry] = /^\s*((?:\w+: .*\n)+)\s*(?:---\n)?([^]*?)(?:\n---)?\s*$/.exec(entry)
      ?? [];
    const field = (name: string) => trim(new RegExp(`^${name}: (.*)`, "m").exec(head)?.[1] ?? "");
    return comment(field("author"), field("created"), trim(body));
  });
}

function contentOf(body: string): Pick<Task, "objective" | "criteria" | "notes"> {
  // Text between markers may have headings of its own, so it is not split further.
  const parts = [
    ...[...body.matchAll(MARKED)].map(([, name, text]) => ({
      heading: HEADINGS[name] ?? name,
      body: trim(text),
    })),
    ...sections(body.replace(MARKED, ""), 2),
  ].filter((part) => part.body);
  const objective: [string, string][] = [];
  const criteria: string[] = [];
  const notes: NoteDraft[] = [];
  for (const { heading, body } of parts) {
    if (namesCriteria(heading)) {
      const found = criteriaIn(body);
      criteria.push(...found.criteria.map((it) => it.replace(/^#\d+\s+/, "")));
      if (!found.isLossless) objective.push([heading, body]);
    } else if (/^comments$/i.test(heading)) notes.push(...commentsIn(body));
    else if (/^(implementation notes|final summary)/i.test(heading)) {
      notes.push({ message: `${heading}: ${body}` });
    } else objective.push([/^description$/i.test(heading) ? "" : heading, body]);
  }
  return { objective: joinSections(objective), criteria, notes };
}

function taskOf(file: Entry, isCompleted: boolean, lastStatus: string, source: Source): Task | undefined {
  const { matter, body } = splitFrontMatter(file.text);
  if (!matter) {
    if (/^\s*---/.test(body)) {
      source.problems.push(`${file.label}:1: the front matter has no fields, or no closing ---`);
    } else source.unplaced.push("task file without front matter");
    return undefined;
  }
  const lineOf = (key: unknown) =>
    matter.split("\n").findIndex((line) => line.startsWith(`${key}:`)) + 1 || 1;
  const row = new Row(
    parseFrontMatter(matter, file.label),
    source,
    ([key]) => `${file.label}:${lineOf(key)}`,
  );
  const [status, priority] = [row.text("status"), row.text("priority")];
  const isLast = status.toLowerCase() === lastStatus.toLowerCase();
  const isOnHold = /\b(blocked|hold|deferred|waiting|paused)\b/i.test(status);
  const [assignee, ...others] = row.texts("assignee");
  const [, namedID, namedTitle] = /^([^ ]+?)(?:(?: - | )(.*))?\.md$/i.exec(file.name)!;
  return {
    id: row.text("id") || namedID,
    at: row.at,
    title: row.text("title") || namedTitle || namedID,
    ...contentOf(body),
    parent: row.text("parent_task_id") || undefined,
    dependsOn: row.texts("dependencies"),
    priority: priorityOf(priority),
    impliedType: typeAmong([row.text("type")]) ?? typeAmong(row.texts("labels")),
    labels: [
      ...row.texts("labels"),
      ...namedLabels({
        type: row.text("type"),
        milestone: row.text("milestone"),
        assignee: others,
        ...priorityLabel(priority),
      }),
    ],
    assignee,
    finished: endingOf(status) ?? (isCompleted || isLast && !isOnHold ? "achieved" : undefined),
    hold: isOnHold ? holdFor(status) : undefined,
    unplaced: [...row.unplaced(), ...isOnHold ? [] : unplacedStatus(status)],
  };
}

/** Resolves links by number if need be, so `task-07` finds `BACK-7` after the project changed its prefix. */
function withLinksResolved(tasks: Task[]): Task[] {
  const canonical = (id: string) => id.toLowerCase().replace(/\b0+(?=\d)/g, "");
  const number = (id: string) => canonical(id).replace(/^[a-z]+-/, "");
  const [byName, byNumber] = [canonical, number].map((key) => new Map(tasks.map(({ id }) => [key(id), id])));
  const resolve = (id: string) =>
    byName.get(canonical(id)) ?? (/^draft-/i.test(id) ? id : byNumber.get(number(id)) ?? id);
  return tasks.map((task) => ({
    ...task,
    parent: task.parent && resolve(task.parent),
    dependsOn: task.dependsOn?.map(resolve),
  }));
}

const taskFiles = (folder?: Entry) =>
  folder?.children.filter(({ kind, name }) => kind === "file" && TASK_FILE.test(name)) ?? [];

const ROOT_SETTINGS = "backlog.config.yml";

/** Where a project's backlog may be. Settings at its root can name any folder. */
function foldersOf(project: Entry): string[] {
  const settings = project.fileAt(ROOT_SETTINGS);
  const fields = settings ? parseFrontMatter(settings.text, settings.label) : {};
  const chosen = fields.backlog_directory ?? fields.backlogDirectory;
  return chosen ? [String(chosen).replaceAll("\\", "/").replace(/^\.\/|\/+$/g, "")] : ["backlog", ".backlog"];
}

/** Settings at the project's root win over those in the backlog's folder. */
function settingsOf(backlog: Entry): Entry | undefined {
  let place = backlog.name;
  for (let folder = backlog.parent; folder; place = `${folder.name}/${place}`, folder = folder.parent) {
    if (folder.holds(ROOT_SETTINGS) && foldersOf(folder).includes(place)) return folder.fileAt(ROOT_SETTINGS);
  }
  return backlog.fileAt("config.yml") ?? backlog.fileAt("config.yaml");
}

export const backlogMd: Importer = {
  reads: "folder",
  places: foldersOf,
  recognises: (entry) =>
    /^project_?name:/im.test(entry.fileAt("config.yml")?.text ?? "")
    || ["tasks", "completed"].some((name) =>
      taskFiles(entry.folderAt(name)).some(({ text }) => /^\s*---\n(.*\n)*?id:/.test(text))
    ),
  read(entry, source) {
    const config = settingsOf(entry);
    const statuses = config && collecting(source, () => parseFrontMatter(config.text, config.label).statuses);
    const lastStatus = Array.isArray(statuses) ? String(statuses.at(-1)) : "Done";
    const completed = new Set(taskFiles(entry.folderAt("completed")));
    const files = new Set(
      sortedBy([...taskFiles(entry.folderAt("tasks")), ...completed], ({ name }) => name),
    );
    source.tasks = withLinksResolved(
      [...files].flatMap((file) =>
        collecting(source, () => taskOf(file, completed.has(file), lastStatus, source)) ?? []
      ),
    );
    for (const folder of entry.children) {
      const others = folder.descendants().filter((file) =>
        !files.has(file) && !/^readme\.md$/i.test(file.name)
      );
      for (const _ of others) source.unplaced.push(`other file in ${folder.name}/`);
    }
  },
};
