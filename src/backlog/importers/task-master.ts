// Task Master: `.taskmaster/tasks/tasks.json`, with its tasks under tags or, in older files, at the top.
import { joinSections } from "../../record/format/markdown.ts";
import type { Task } from "../tasks/task.ts";
import {
  criteriaIn,
  endingOf,
  holdFor,
  type Importer,
  namedLabels,
  priorityLabel,
  priorityOf,
  unplacedStatus,
} from "./importer.ts";
import { hasJsonKey, jsonRows, type Row } from "./rows.ts";

/** Task Master offers a subtask only while its task is being worked on. */
function holdOf(status: string, parent: Task | undefined): Task["hold"] {
  if (!/^(pending|in.progress|)$/i.test(status)) return holdFor(status);
  if (!parent?.hold && !parent?.finished) return undefined;
  return { as: "paused", reason: `Its task is ${parent.finished ? "finished" : "on hold"} in the source` };
}

/** A task and its subtasks. Numbers start again in each tag, so an ID starts with the tag. */
function tasksOf(row: Row, tag: string, parent?: Task): Task[] {
  // Among subtasks, a number without a dot is a sibling's.
  const idOf = (number: string) =>
    parent && !number.includes(".") ? `${parent.id}.${number}` : `${tag}-${number}`;
  const id = idOf(row.required("id"));
  const [status, priority] = [row.text("status"), row.text("priority")];
  const accepted = row.texts("acceptanceCriteria");
  const lists = accepted.map(criteriaIn);
  const task: Task = {
    id,
    sourceID: `${id.slice(tag.length + 1)} in ${tag}`,
    at: row.at,
    title: row.text("title") || row.text("description").split("\n")[0] || row.required("title"),
    objective: joinSections([
      ["", row.text("description")],
      ["Details", row.texts("details").join("\n")],
      ["Acceptance criteria", lists.every((it) => it.isLossless) ? "" : accepted.join("\n")],
    ]),
    criteria: [...lists.flatMap((it) => it.criteria), ...row.texts("testStrategy")],
    parent: parent?.id,
    dependsOn: row.texts("dependencies").map(idOf),
    priority: priorityOf(priority) ?? parent?.priority,
    labels: [...row.texts("tags"), ...namedLabels({ tag, ...priorityLabel(priority) })],
    assignee: row.text("assignee"),
    ...endingOf(status) ? { finished: endingOf(status) } : { hold: holdOf(status, parent) },
  };
  const subtasks = row.rows("subtasks").flatMap((subtask) => tasksOf(subtask, tag, task));
  return [
    { ...task, unplaced: [...row.unplaced(), ...task.hold ? [] : unplacedStatus(status)] },
    ...subtasks,
  ];
}

export const taskMaster: Importer = {
  reads: "file",
  places: () => [".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"],
  recognises: (entry) => hasJsonKey(entry, "tasks"),
  read(entry, source) {
    source.tasks = jsonRows(entry, source).flatMap((file) => {
      const tags: [string, Row][] = file.has("tasks") ? [["master", file]] : file.objects;
      if (!tags.some(([, row]) => row.has("tasks"))) source.problems.push(`${file.at}: has no "tasks"`);
      return tags.flatMap(([tag, row]) => row.rows("tasks").flatMap((task) => tasksOf(task, tag)));
    });
  },
};
