// Spec Kit: `specs/*/`. Each feature is one goal.
import { joinSections, Markdown, sections } from "../../record/format/markdown.ts";
import { checkboxes } from "../../system/formats/markdown.ts";
import { trim } from "../../system/text.ts";
import type { Task } from "../tasks/task.ts";
import type { Entry } from "./entry.ts";
import { collecting, documentsOf, endingOf, type Importer } from "./importer.ts";

const HOLDS_CRITERIA =
  /acceptance (scenarios|criteria)|success criteria|measurable outcomes|definition of done/i;
/** How a criterion starts, even in a spec whose headings were translated. */
const CRITERION = /\*\*(Given\b|SC-\d)/;
/** A line such as `**Independent Test**: ...` starts a part of a user story. */
const BOLD_LABEL = /^\*\*([^*\n]+?):?\*\*(?::|(?<=:\*\*)|[ \t]*$)/m;

/** OpenSpec has a `specs/` too, which describes what is built already. */
function isFeature(entry: Entry): boolean {
  const spec = entry.fileAt("spec.md");
  return !!spec && !/^### Requirement:/m.test(spec.text);
}

/** Each story's independent test and acceptance scenarios, and the success criteria. */
function criteriaOf(spec: string): string[] {
  let listedBelow = Infinity;
  return sections(spec, 6).flatMap(({ depth, heading, body }) => {
    if (depth <= listedBelow) listedBelow = HOLDS_CRITERIA.test(heading) && depth > 1 ? depth : Infinity;
    if (listedBelow < Infinity) return new Markdown(body).items();
    const parts = ["", ...body.split(BOLD_LABEL)];
    return parts.flatMap((text, index) => {
      if (index % 2 === 0) return [];
      const label = parts[index - 1];
      if (/^independent test/i.test(label)) return [trim(trim(text).replace(/\n+---$/, ""))];
      if (HOLDS_CRITERIA.test(label)) return new Markdown(trim(text)).items();
      return CRITERION.test(text)
        ? new Markdown(trim(text)).items().filter((item) => item.search(CRITERION) === 0)
        : [];
    });
  });
}

/** Whether a feature is finished. Its ticked tasks decide if it has any, as Spec Kit never updates its status. */
function endingOfFeature(spec: string, tasks: string): Task["finished"] {
  const status = endingOf(/^\*\*Status:?\*\*:?\P{L}*(\p{L}+)/mu.exec(spec)?.[1] ?? "");
  // The file may end with a checklist about the tasks themselves, whose entries have no task number.
  const boxes = checkboxes(tasks);
  const isNumbered = ({ text }: { text: string }) => /^\W*T\d/.test(text);
  const work = boxes.filter((it) =>
    isNumbered(it) || !/^\W*(?:(?:validation|task \w+) )?checklist\W*$/i.test(it.heading)
  );
  const ticks = (work.some(isNumbered) ? work : boxes).map(({ isTicked }) => isTicked);
  if (ticks.length === 0 || status === "abandoned") return status;
  return ticks.every(Boolean) ? "achieved" : undefined;
}

function featureOf(folder: Entry): Task {
  const [spec, tasks] = [folder.fileAt("spec.md")!, folder.fileAt("tasks.md")];
  // Comments are the template's advice to the author.
  const [description, steps] = [spec, tasks].map((file) =>
    trim(file?.text.replace(/^[ \t]*<!--.*?-->\n*/gms, "") ?? "")
  );
  const priorities = [...description.matchAll(/^#.*Priority: *P([0-4])/gm)].map(([, level]) => Number(level));
  return {
    id: folder.name,
    at: `${spec.label}:1`,
    title: sections(description, 1)[1]?.heading.replace(/^(feature )?spec(ification)?:\s*/i, "")
      || folder.name,
    objective: joinSections([["", description], ["", steps]]),
    criteria: criteriaOf(description),
    priority: priorities.length > 0 ? Math.min(...priorities) : undefined,
    finished: endingOfFeature(description, steps),
    ...documentsOf(folder, [spec, tasks]),
  };
}

export const specKit: Importer = {
  reads: "folder",
  places: () => ["specs", ".specify/specs"],
  recognises: (entry) =>
    [entry, ...entry.children].some((it) =>
      isFeature(it) && (/^\d/.test(it.name) || /^# Feature Spec/im.test(it.fileAt("spec.md")!.text))
    ),
  read(entry, source) {
    if (isFeature(entry)) source.name = entry.name;
    for (
      const folder of isFeature(entry)
        ? [entry]
        : entry.children.filter(({ name }) => !name.startsWith("."))
    ) {
      collecting(source, () => {
        if (isFeature(folder)) source.tasks.push(featureOf(folder));
        else source.unplaced.push("entry of specs/ that is not a feature");
      });
    }
  },
};
