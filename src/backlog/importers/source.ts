// Finds the backlog at a path by its shape, and reads it.
import path from "path-browserify";
import type { SourceFormat } from "../../../gen/types.ts";
import { GoalError } from "../../system/errors.ts";
import { parseTyped } from "../../system/formats/typed-file.ts";
import type { Workspace } from "../../system/workspace.ts";
import { addPlan } from "../tasks/plan.ts";
import type { Source } from "../tasks/task.ts";
import { backlogMd } from "./backlog-md.ts";
import { beads } from "./beads.ts";
import { checklist } from "./checklist.ts";
import { Entry } from "./entry.ts";
import { github } from "./github.ts";
import { collecting, type Importer } from "./importer.ts";
import { openSpec } from "./openspec.ts";
import { specKit } from "./spec-kit.ts";
import { taskMaster } from "./task-master.ts";

/** Our own plan, in YAML or JSON. */
const plan: Importer = {
  reads: "file",
  places: () => [],
  recognises: (
    entry,
  ) =>
    /\.ya?ml$/i.test(entry.name)
    || !/\.md$/i.test(entry.name) && /(^|[{,])\s*["']?goals["']?\s*:/im.test(entry.text),
  read({ name, label, text }, source) {
    source.name = name;
    collecting(source, () => {
      const { value, lineOf, misread } = parseTyped(text, label, "");
      source.problems.push(...misread);
      addPlan(source, value, lineOf);
    });
  },
};

/** Importers are tried in this order, so those with the most distinctive formats come first. */
const IMPORTERS: [SourceFormat, Importer][] = [
  ["beads", beads],
  ["taskmaster", taskMaster],
  ["github", github],
  ["plan", plan],
  ["backlog", backlogMd],
  ["openspec", openSpec],
  ["speckit", specKit],
  ["checklist", checklist],
];

function find(top: Entry, from: SourceFormat | undefined) {
  const importers = IMPORTERS.filter(([format]) => !from || format === from);
  const found = importers.flatMap(([format, importer]) => {
    const places = [...importer.places(top).flatMap((place) => top.find(place) ?? []), top];
    const entry = places.find((place) => place.kind === importer.reads && importer.recognises(place));
    return entry ? [{ format, importer, entry }] : [];
  });
  // Many projects keep a TODO.md beside their tracker.
  const trackers = found.filter(({ format }) => format !== "checklist");
  if (trackers.length > 1 && top.kind === "folder") {
    const names = trackers.map(({ format, entry }) => `${format} in ${entry.label}`).join(", ");
    throw new GoalError(
      "usage",
      `${top.label}: holds several backlogs: ${names}`,
      "Name one of them, or choose with --from FORMAT",
    );
  }
  if (found.length > 0) return found[0];
  const [[format, importer]] = importers;
  // A file of a named format is read whatever it looks like, so that its faults are named by line.
  if (from && top.kind === "file" && importer.reads === "file") return { format, importer, entry: top };
  throw new GoalError(
    "invalid-input",
    `${top.label}: holds no ${from ? `${from} backlog` : "backlog that goal knows"}`,
    "Give a plan with a list of `goals`, a Markdown checklist, .beads/, backlog/, tasks.json, openspec/, specs/, or"
      + " the output of `gh issue list --limit 10000 --json number,title,body,state,url,labels`",
  );
}

/** The entry to read. Backlog.md's `tasks/` means nothing without the finished tasks and the settings beside it. */
export function entryAt(ws: Workspace, given: string): Entry {
  const entry = Entry.at(ws, given);
  return entry.name === "tasks" && (entry.liesIn("backlog") || entry.liesIn(".backlog"))
    ? Entry.at(ws, path.join(given, ".."))
    : entry;
}

export function readSource(top: Entry, from: SourceFormat | undefined, now: string): Source {
  const { format, importer, entry } = find(top, from);
  const source: Source = { format, tasks: [], unplaced: [], problems: [] };
  try {
    importer.read(entry, source, now);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new GoalError(
      "limit-exceeded",
      `${entry.label}: is nested too deeply to read`,
      "Check that it is the right file",
    );
  }
  return source;
}
