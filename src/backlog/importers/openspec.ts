// OpenSpec: `openspec/changes/`. Each change is one goal.
import { joinSections, sections } from "../../record/format/markdown.ts";
import { checkboxes } from "../../system/formats/markdown.ts";
import { trim } from "../../system/text.ts";
import type { Task } from "../tasks/task.ts";
import type { Entry } from "./entry.ts";
import { collecting, criteriaUnderHeadings, documentsOf, type Importer } from "./importer.ts";

/** Any folder may have a proposal, so one that does not lie in `changes/` needs a second sign. */
const isChange = (entry: Entry) =>
  !!(entry.fileAt(".openspec.yaml")
    ?? (entry.fileAt("proposal.md")
      && (entry.liesIn("changes") || entry.liesIn("archive") || entry.fileAt("tasks.md"))));
const foldersIn = (entry?: Entry) =>
  entry?.children.filter(({ kind, name }) => kind === "folder" && !name.startsWith(".")) ?? [];

/** One criterion for each scenario, but for those of a requirement that the change removes. */
function scenariosIn(spec: string): string[] {
  let [isRemoved, requirement] = [false, ""];
  return sections(spec, 4).flatMap(({ depth, heading, body }) => {
    if (depth === 2) isRemoved = /^removed/i.test(heading);
    if (depth === 3) requirement = heading.replace(/^requirement:\s*/i, "");
    if (depth < 4 || isRemoved) return [];
    return [
      trim(`${requirement}: ${heading.replace(/^scenario:\s*/i, "")}\n${body.replace(/\n{2,}/g, "\n")}`),
    ];
  });
}

function changeOf(folder: Entry, isArchived: boolean): Task {
  const [proposal, tasks] = [folder.fileAt("proposal.md"), folder.fileAt("tasks.md")];
  const description = trim(proposal?.text ?? "");
  const specs =
    folder.folderAt("specs")?.descendants().filter(({ kind, name }) => kind === "file" && /\.md$/i.test(name))
      ?? [];
  const ticks = checkboxes(tasks?.text ?? "").map(({ isTicked }) => isTicked);
  // Archiving puts the date before the name, and it is still the same change.
  const id = isArchived ? folder.name.replace(/^\d{4}-\d\d-\d\d-/, "") : folder.name;
  const heading = sections(description, 1)[1]?.heading.replace(
    /^(change|proposal|change proposal)\s*(:\s*|$)/i,
    "",
  );
  return {
    id,
    at: `${proposal?.label ?? folder.label}:1`,
    title: heading && !/^why$/i.test(heading)
      ? heading
      : id.replaceAll("-", " ").replace(/^./, (first) => first.toUpperCase()),
    objective: joinSections([["", description], ["Tasks", trim(tasks?.text ?? "")]]),
    criteria: [...criteriaUnderHeadings(description), ...specs.flatMap(({ text }) => scenariosIn(text))],
    finished: isArchived || ticks.length > 0 && ticks.every(Boolean) ? "achieved" : undefined,
    ...documentsOf(folder, [proposal, tasks]),
  };
}

export const openSpec: Importer = {
  reads: "folder",
  places: () => ["openspec/changes", "changes"],
  recognises: (entry) => [entry, ...foldersIn(entry), ...foldersIn(entry.folderAt("archive"))].some(isChange),
  read(entry, source) {
    if (isChange(entry)) source.name = entry.name;
    const archive = entry.folderAt("archive");
    const archived = foldersIn(archive);
    const active = isChange(entry) ? [entry] : foldersIn(entry).filter((folder) => folder !== archive);
    source.tasks = [...active, ...archived.reverse()].flatMap((folder) =>
      collecting(source, () => changeOf(folder, archived.includes(folder))) ?? []
    );
    const loose = isChange(entry)
      ? []
      : entry.children.filter(({ kind, name }) => kind !== "folder" && !name.startsWith("."));
    source.unplaced.push(...loose.map(() => "file beside the changes"));
  },
};
