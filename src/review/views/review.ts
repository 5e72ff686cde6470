// A review in words. One outline decides what is said and in which order, and each view only lays it out.
import type { GoalReview } from "../../../gen/types.ts";
import { bounded, CLASSES, testLabel } from "../../record/format/account.ts";
import { FLAKY, itemWords, stateWords } from "../../record/format/wording.ts";
import { excerpt } from "../../system/excerpt.ts";
import { code, inline } from "../../system/formats/markdown.ts";
import type { Screen, Style } from "../../system/screen.ts";
import { fenced, plural, printable } from "../../system/text.ts";
import { type DiffLine, type FileDiff, fileDiffs } from "./diff.ts";
import { probeLists, probeWords, UNTESTED } from "./probe.ts";

export interface ReviewSection {
  title: string;
  /** It is a reason to look twice. */
  isDoubtful?: boolean;
  entries?: { text: string; output?: string }[];
  diffs?: FileDiff[];
}

export const CHECKS = "Checks";
const TEST_TITLES = {
  silenced: "Silenced tests: they failed at the start, and are gone or pass only as edited",
  changed: "Changed tests: they pass only as edited",
  removed: "Removed tests: they are gone or skipped",
  skipped: "New tests that are skipped",
  edited: "Tests edited to follow a rename",
  fixed: "Fixed tests",
  added: "Added tests",
};

const entries = (texts: readonly (string | false | undefined)[] = []) =>
  texts.flatMap((text) => text ? [{ text }] : []);

/** Tests that do no harm are named only up to this many. The JSON has the rest. */
const MOST_HARMLESS = 10;

function testSections({ account }: GoalReview, classes: readonly typeof CLASSES[number][]): ReviewSection[] {
  return classes.map((name) => {
    const isDoubtful = name !== "fixed" && name !== "added";
    const tests = isDoubtful ? account?.[name] : bounded(account?.[name] ?? [], MOST_HARMLESS);
    const entries = tests?.map((test) => ({
      text: testLabel(test),
      output: isDoubtful ? test.message : undefined,
    }));
    return { title: TEST_TITLES[name], isDoubtful, entries };
  });
}

/** What needs judging comes first. A section with nothing to say is left out. */
export function outline(review: GoalReview): ReviewSection[] {
  const { question, until, account, files, modelReview } = review;
  const doubtful = CLASSES.slice(0, CLASSES.indexOf("fixed"));
  const named = new Set(doubtful.flatMap((name) => account?.[name] ?? []).map(({ file }) => file));
  // A test can be weakened and still pass as it was, so every test that lost a line is shown early.
  const isEarly = ({ path, removed }: FileDiff) =>
    named.has(path) || (removed > 0 && files.some((file) => file.isTest && file.path === path));
  const { early, late } = Object.groupBy(fileDiffs(review), (file) => isEarly(file) ? "early" : "late");
  const checks = review.checks.map((check) => ({
    text: `${check.state === "proven" ? "passed" : itemWords(check)}${
      check.flaky ? ` (${FLAKY})` : ""
    }: ${check.item}\n$ ${check.verify}`,
    output: check.output && excerpt(check.output, 1000),
  }));
  const sections: ReviewSection[] = [
    {
      title: review.state === "waiting" ? "Waits for" : "Question",
      isDoubtful: true,
      entries: entries([question, until && `Until: ${until}`]),
    },
    { title: "For you to judge", isDoubtful: true, entries: entries(review.criteria) },
    {
      title: "Caveats",
      isDoubtful: review.caveats.some(({ approvedBy }) => !approvedBy),
      entries: entries(
        review.caveats.map(({ kind, detail, approvedBy }) =>
          `${kind}: ${detail} (${approvedBy ? `approved by ${approvedBy}` : "not approved"})`
        ),
      ),
    },
    {
      title: "Large files, which approving lets land",
      isDoubtful: true,
      entries: entries(review.work.large),
    },
    ...testSections(review, doubtful),
    { title: "The builder's reason", entries: entries([review.explanation]) },
    { title: "Edits to tests and their settings", diffs: early },
    ...probeLists(review).map(({ title, places }) => ({
      title,
      isDoubtful: title === UNTESTED,
      entries: entries(places),
    })),
    {
      title: `Files: ${files.length}`,
      entries: entries(files.map(({ path, added, removed }) => `${path}  +${added} -${removed}`)),
    },
    { title: "Objective", entries: entries([review.objective]) },
    { title: CHECKS, entries: checks },
    ...testSections(review, ["fixed", "added"]),
    {
      title: "A model's review",
      entries: entries(
        modelReview && [`${modelReview.reviewer} ${modelReview.verdict}ed the work`, ...modelReview.findings],
      ),
    },
    { title: early ? "The rest of the change" : "The change", diffs: late },
  ];
  return sections.filter(({ entries, diffs }) => entries?.length || diffs?.length);
}

/** The type, what the proof amounts to, and where the work lies. */
export function gist(review: GoalReview): string {
  const { type, summary, state, files, probe, work: { place, branch, commit, worktree } } = review;
  const at = commit?.slice(0, 8);
  const where = {
    tree: files.length === 0 ? "No file has changed" : `The work is in ${worktree ?? "this working copy"}`,
    parked: `The work is parked on ${branch}, at ${at}`,
    landed: `It landed as ${at}`,
    finished: at && `The diff holds all from its start up to ${at}`,
    none: "",
  }[place];
  const unjudged = files.length > 0 && state !== "achieved" && "its tests have not been compared yet";
  const proof = summary ?? unjudged;
  const sentences = [`A ${type}${proof ? `: ${proof}` : ""}.`, where && `${where}.`];
  // That there is no code at all matters more than what the tests show.
  sentences.splice(probe?.changedLines === 0 ? 0 : 1, 0, probeWords(review));
  return sentences.filter(Boolean).join(" ");
}

/** A question is given in full by the outline, so the reason would only repeat its start. */
export function standing(review: GoalReview): [state: string, reason: string] {
  const unapproved = review.caveats.filter(({ approvedBy }) => !approvedBy).length;
  return [stateWords({ state: review.state, unapproved }), review.question ? "" : review.reason];
}

// For a terminal.

const LINE_STYLES: Partial<Record<DiffLine["kind"], Style>> = {
  head: "bold",
  hunk: "cyan",
  added: "green",
  removed: "red",
  remark: "yellow",
};

interface TextOptions {
  withDiff?: boolean;
  /** Escape sequences in place of our own. */
  colours?: Partial<Record<DiffLine["kind"], string>>;
}

/** Diffs are neither wrapped nor indented, so that a pager that knows them can show them in its own way. */
export function reviewText(
  review: GoalReview,
  screen: Screen,
  { withDiff = true, colours }: TextOptions = {},
): string {
  const paint = ({ kind, text, isUntested }: DiffLine) => {
    if (colours?.[kind] && !isUntested) return `${colours[kind]}${text}\x1b[m`;
    const style = isUntested && kind === "added" ? "yellow" : LINE_STYLES[kind];
    return style ? screen.paint(style, text) : text;
  };
  const blocks = outline(review).map(({ title, isDoubtful, entries = [], diffs = [] }) =>
    screen.block(isDoubtful ? screen.paint("yellow", title) : title, [
      ...entries.flatMap(({ text, output }) => [
        screen.wrap(text, "  "),
        output && screen.paint("dim", screen.wrap(output.trimEnd(), "    │ ")),
      ]),
      ...withDiff ? diffs.map(({ lines }) => lines.map(paint).join("\n")) : [],
    ])
  );
  const [state, reason] = standing(review);
  return [
    `${screen.paint("bold", screen.wrap(`${review.title} (${review.goalID})`))}\n`,
    `${screen.wrap(`${screen.state(state)}. ${reason}`)}\n${screen.wrap(gist(review))}\n`,
    ...blocks,
    screen.block("Answer with", review.commands.map((command) => `  ${screen.paint("dim", "$")} ${command}`)),
  ].join("");
}

// As Markdown, for a pull request or a model.

export const UNSEEN = "\u200b";
const MOST_ENTRIES = 50;

/** Also keeps GitHub from making links, mentions, emoji or formulas of a record's words. */
export function plain(text: string, limit: number): string {
  return inline(text, limit).replaceAll("$", "\\$").replace(
    /@|#(?=\d)|:(?=\/\/|\w+:)|\bwww(?=\.)|\bGH(?=-\d)/gi,
    `$&${UNSEEN}`,
  );
}

/** Each file's diff is given whole, for as long as `diffRoom` characters last. Those of edited tests come first. */
export function reviewMarkdown(review: GoalReview, { diffRoom = Infinity } = {}): string {
  const quoted = ({ path, lines }: FileDiff) => {
    const text = printable(lines.map((line) => line.text).join("\n"));
    if (text.length > diffRoom) return `The diff of ${code(path, 200)} is left out for room.\n`;
    diffRoom -= text.length;
    return fenced(text, "diff");
  };
  const sections = outline(review).flatMap(({ title, entries = [], diffs = [] }) => {
    const list = entries.slice(0, MOST_ENTRIES).map(({ text, output }) =>
      `- ${plain(text, 4000)}${output ? `: ${code(output.trim(), 300)}` : ""}\n`
    );
    if (entries.length > MOST_ENTRIES) list.push(`- and ${entries.length - MOST_ENTRIES} more\n`);
    const shown = diffRoom > 0 ? diffs.slice(0, 10 * MOST_ENTRIES).map(quoted) : [];
    if (shown.length > 0 && shown.length < diffs.length) {
      shown.push(`And ${plural(diffs.length - shown.length, "more file")}.\n`);
    }
    return list.length + shown.length > 0 ? [`### ${title}\n\n${list.join("")}${shown.join("\n")}`] : [];
  });
  const heading = `## ${plain(review.title, 200)} (${code(review.goalID, 64)})\n`;
  return [heading, `${plain(gist(review), 1000)}\n`, ...sections].join("\n");
}
