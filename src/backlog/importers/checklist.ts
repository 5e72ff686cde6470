// A Markdown checklist. Each checkbox is one goal, and a nested one is a part of the one above it.
import { type Checkbox, checkboxes } from "../../system/formats/markdown.ts";
import { trim } from "../../system/text.ts";
import { idFrom, type Task } from "../tasks/task.ts";
import { type Importer, namedLabels } from "./importer.ts";

/** The indented lines that follow a checkbox, up to the next one. */
function detailsOf({ line, indent }: Checkbox, lines: readonly string[], end = lines.length): string {
  const below = lines.slice(line + 1, end);
  const last = below.findIndex((text) => /\S/.test(text) && text.search(/\S/) <= indent);
  const own = below.slice(0, last < 0 ? undefined : last);
  const margin = own.find(trim)?.search(/\S/) ?? 0;
  return trim(own.map((text) => text.slice(Math.min(margin, text.search(/\S|$/)))).join("\n"));
}

export const checklist: Importer = {
  reads: "file",
  places: () => ["todo.md", "tasks.md", "backlog.md", "roadmap.md"],
  recognises: ({ name, text }) => !/\.(?:ya?ml|jsonl?)$/i.test(name) && checkboxes(text).length > 0,
  read({ name, label, text }, source) {
    const [lines, boxes] = [text.split("\n"), checkboxes(text)];
    const taken = new Set<string>();
    let above: { box: Checkbox; task: Task }[] = [];
    source.name = name;
    if (boxes.length === 0) source.problems.push(`${label}:1: has no line such as "- [ ] Title"`);
    for (const [index, box] of boxes.entries()) {
      const { line, indent, heading, isTicked, text: title } = box;
      if (!title) {
        source.unplaced.push("checkbox with no text");
        continue;
      }
      above = above.filter((it) => it.box.indent < indent && it.box.heading === heading);
      const parent = above.at(-1)?.task;
      // Steps such as "Write tests" come up under many tasks.
      const id = taken.has(idFrom(title)) ? `${parent?.title ?? heading} ${title}` : title;
      const task: Task = {
        id,
        at: `${label}:${line + 1}`,
        title,
        objective: detailsOf(box, lines, boxes[index + 1]?.line),
        parent: parent?.id,
        labels: namedLabels({ section: heading }),
        finished: isTicked ? "achieved" : undefined,
      };
      taken.add(idFrom(id));
      above.push({ box, task });
      source.tasks.push(task);
    }
  },
};
