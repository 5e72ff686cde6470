// What every importer is, and the mappings that trackers share.
import type { GoalType } from "../../../gen/types.ts";
import { evidenceName, type NoteDraft } from "../../record/format/evidence.ts";
import { Markdown } from "../../record/format/markdown.ts";
import { namesCriteria, parseLegacyReadme } from "../../record/transitions/migration.ts";
import { GoalError } from "../../system/errors.ts";
import { trim } from "../../system/text.ts";
import type { Source, Task } from "../tasks/task.ts";
import type { Entry } from "./entry.ts";

export interface Importer {
  reads: "file" | "folder";
  /** Where the format lives, from a project's root and from the folders on the way there. */
  places(top: Entry): string[];
  /** Whether this file or folder has the format's shape. */
  recognises(entry: Entry): boolean;
  /** Adds to `source` what the entry holds. */
  read(entry: Entry, source: Source, now: string): void;
}

/** Runs one step of reading, and keeps its failure as a problem so that the others are found too. */
export function collecting<T>(source: Source, step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof GoalError)) throw error;
    source.problems.push(...error.message.split("\n"));
  }
}

/** The criteria under the headings of a description that name them. */
export function criteriaUnderHeadings(description: string): string[] {
  return namesCriteria(description) ? parseLegacyReadme(description).statements : [];
}

/** The criteria in a text that holds nothing else: its list items, or else all of it as one. */
export function criteriaIn(given: string): { criteria: string[]; isLossless: boolean } {
  const text = given.replace(/^\W*acceptance criteria\W*?\n+/i, "");
  if (!/^\s*([-*+]|\d+[.)])\s/m.test(text)) return { criteria: text ? [text] : [], isLossless: true };
  const markdown = new Markdown(text);
  const items = markdown.items();
  const onlyLists = markdown.blocks.every(({ type }) => type === "list") && !/```|~~~/.test(text);
  return items.length > 0
    ? { criteria: items, isLossless: onlyLists }
    : { criteria: [text], isLossless: true };
}

const PRIORITIES = [
  /^(critical|urgent|highest|blocker)$/,
  /^high$/,
  /^(medium|normal)$/,
  /^low$/,
  /^(lowest|trivial)$/,
];

/** Reads `1`, `P1` or `high`. */
export function priorityOf(word: string): number | undefined {
  const index = PRIORITIES.findIndex((names, level) =>
    names.test(word.toLowerCase()) || word.replace(/^p/i, "") === `${level}`
  );
  return index < 0 ? undefined : index;
}

/** A label for a priority that `priorityOf` does not know, so that it is not lost. Empty for a known one. */
export function priorityLabel(word: string): Record<string, string> {
  return { priority: priorityOf(word) === undefined ? word : "" };
}

/** The strictest come first. A type such as `task` or `epic` says nothing of tests. */
const TYPES: [GoalType, RegExp][] = [
  ["fix", /^(bug|bug.?fix|fix|defect|regression)$/],
  ["feature", /^(feat|feature|feature.request|enhancement|story)$/],
  ["refactor", /^refactor(ing)?$/],
  ["chore", /^(chore|docs?|documentation)$/],
];

/** Reads words such as `bug`, `kind/bug` and `type: bug`. */
export function typeAmong(words: readonly string[]): GoalType | undefined {
  const bare = words.map((word) => word.toLowerCase().replace(/^(type|kind)\W+/, ""));
  return TYPES.find(([, names]) => bare.some((word) => names.test(word)))?.[0];
}

/** Labels such as `type:bug`, for the values that are there. */
export function namedLabels(values: Record<string, string | string[]>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    [value].flat().filter(Boolean).map((it) => `${name}:${it}`)
  );
}

/** Whether a status, as people name them, means that the task is over. */
export function endingOf(status: string): Task["finished"] {
  const word = status.toLowerCase().replace(/\P{L}+/gu, "");
  if (/^(done|completed?|closed|finished|resolved|implemented|shipped)$/.test(word)) return "achieved";
  if (/^(cancell?ed|wont(fix|do)|notplanned|rejected|abandoned|obsolete|duplicate|superseded)$/.test(word)) {
    return "abandoned";
  }
}

/** Keeps a task out of `ready` because of its status. */
export function holdFor(status: string): Task["hold"] {
  const as = /block/i.test(status) ? "blocked" : /review|hooked/i.test(status) ? "waiting" : "paused";
  return { as, reason: `Its status in the source is "${status}"` };
}

/** A goal has no place for the stage that an open task has reached, such as "In Progress". */
export function unplacedStatus(status: string): string[] {
  return /^(open|pending|to.?do|)$/i.test(status) || endingOf(status) ? [] : [`status "${status}"`];
}

/** A note is stamped with the time of the import, so a comment's own date goes in its text. */
export function comment(author: string, time: string, text: string): NoteDraft {
  return { message: text && time ? `${time.slice(0, 10)}: ${text}` : text, author };
}

/** A folder's Markdown files as evidence, except those `used` elsewhere. Other files are counted as unplaced. */
export function documentsOf(
  folder: Entry,
  used: (Entry | undefined)[],
): Pick<Task, "documents" | "unplaced"> {
  const others = folder.descendants().filter((entry) => !used.includes(entry));
  const isKept = ({ kind, name }: Entry) => kind === "file" && /\.md$/i.test(name);
  return {
    documents: others.filter(isKept).map(({ label, text }) => ({
      name: evidenceName(label.slice(folder.label === "." ? 0 : folder.label.length + 1)),
      text: `${trim(text)}\n`,
    })),
    unplaced: others.filter((entry) => !isKept(entry)).map(() => "file that is not Markdown"),
  };
}
