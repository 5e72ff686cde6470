// The brief: all that a fresh agent needs in order to go on, in as few bytes as will do.
import type {
  Continuation,
  CriterionView,
  GoalView,
  ItemView,
  LedgerView,
  LinkedGoal,
} from "../../../gen/types.ts";
import { BY_LEDGER, criteriaWithVerdicts } from "../../record/format/approvals.ts";
import { continuation, objectiveOf } from "../../record/format/continuation.ts";
import { isProven } from "../../record/format/ledger-view.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { testWords } from "../../record/format/round.ts";
import { isProtection, shortID, typeOf } from "../../record/format/terms.ts";
import { continuationFields, itemWords, stateWords, verdictWords } from "../../record/format/wording.ts";
import { excerpt } from "../../system/excerpt.ts";
import { code, inline, openTasks, section } from "../../system/formats/markdown.ts";
import { byteLength, plural, trim } from "../../system/text.ts";

/** How much to keep: characters of each text, notes, and entries of each list. */
interface Allowance {
  text: number;
  notes: number;
  entries: number;
}

const BYTES_PER_ITEM = 300;
const SMALL_GOAL_ITEMS = 5;
const MOST_BYTES = 8000;

function* allowances(): Generator<Allowance> {
  for (const text of [1000, 600, 400, 300, 240, 200, 160]) yield { text, notes: 5, entries: 60 };
  for (const text of [160, 130, 100, 80, 60]) yield { text, notes: 3, entries: 60 };
  for (const entries of [40, 25, 15, 10, 5]) yield { text: 60, notes: 2, entries };
  for (const text of [45, 30, 20, 10]) yield { text, notes: 2, entries: 5 };
  yield { text: 8, notes: 1, entries: 1 };
}

/** What other goals, and the home, add to a goal's own record. */
export type Position = Pick<
  GoalView,
  | "state"
  | "reason"
  | "priority"
  | "labels"
  | "assignee"
  | "successor"
  | "claimedBy"
  | "parts"
  | "prerequisites"
  | "caveats"
  | "unapproved"
  | "approvals"
>;

function nextCommand(record: GoalRecord, ledger: LedgerView, goal: string, position?: Position): string {
  const { status } = record.goal;
  if (position?.successor) return `Go on with \`goal brief ${position.successor}\`.`;
  if (position?.state === "regressed") return `To mend it, run \`goal reopen ${goal} --reason TEXT\`.`;
  if (status.outcome !== "open") return "This goal is closed. Do no more work on it.";
  if (status.execution === "paused") return `Paused: do no work until \`goal unpause ${goal}\` is asked for.`;
  if (status.execution !== "active") return `When work can go on, run \`goal unpause ${goal}\`.`;
  if (position && position.state !== "ready" && position.state !== "working") {
    return "Do not work on it yet. `goal status` shows what can be done.";
  }
  if (continuation(record).notes.at(-1)?.text.startsWith("Reply:")) {
    return `Act on the reply, log that with \`goal note\`, and end with \`goal finish ${goal}\`.`;
  }
  if (position?.parts && ledger.total === 0) return `Its parts are done: run \`goal finish ${goal}\`.`;
  if (ledger.items.every(isProtection)) {
    return `Add checks with \`goal ledger add ${goal} --item TEXT --verify COMMAND\`.`;
  }
  if (isProven(ledger)) return `Every item is proven: run \`goal finish ${goal}\`.`;
  const rule = typeOf(record) === "change"
    ? "Change a test only if the objective calls for it"
    : "Fix the code, not the tests";
  return `${rule}. Check with \`goal verify ${goal}\`; log with \`goal note\`; end with \`goal finish\`.`;
}

/** What a brief is made from, worked out once for all the sizes that are tried. */
interface Material {
  record: GoalRecord;
  ledger: LedgerView;
  progress: Continuation;
  /** The criteria that are stated in prose, and have no check. */
  criteria: CriterionView[];
  position?: Position;
  advice: string;
}

function render(
  { record, ledger, progress, criteria, position, advice }: Material,
  allow: Allowance,
): string {
  const { metadata, spec } = record.goal;
  const objective = objectiveOf(record);
  const isCut = objective && objective.length > 4 * allow.text;
  const some = <T>(entries: readonly T[], line: (entry: T) => string): string[] => [
    ...entries.slice(0, allow.entries).map((entry) => `- ${line(entry)}`),
    ...entries.length > allow.entries ? [`- …and ${entries.length - allow.entries} more`] : [],
  ];
  const failure = ({ output = "" }: ItemView): string => {
    const shown = excerpt(trim(output), allow.text);
    return shown
      && `\n  ${code(trim(output).startsWith(shown.slice(0, 40)) ? shown : `…${shown}`, Infinity)}`;
  };
  const linked = (goals: readonly LinkedGoal[] = []) =>
    some(goals, (it) => `\`${it.goalID}\` ${stateWords(it)}: ${inline(it.title, allow.text)}`);
  const standing = position && `: ${stateWords(position)}`;
  // The blocker of a goal that was stopped is given in full below.
  const isExplained = record.goal.status.outcome === "open" && record.goal.status.execution !== "active";
  const reason = position && position.state !== "ready" && !isExplained
    ? ` ${inline(position.reason, 2 * allow.text)}`
    : "";
  const lineage = spec.lineage ?? [];
  const fields = continuationFields(progress);
  // A pause's own note would only repeat the blocker.
  const fresh = progress.notes.filter(({ text }) =>
    !progress.blocker || !text.replace(/^\w+: /, "").startsWith(progress.blocker)
  );
  const notes = fresh.filter(({ pinned }, index) => pinned || index >= fresh.length - allow.notes);
  const earlier = progress.totalNotes - progress.notes.length + fresh.length - notes.length;

  const body = [
    `# ${inline(spec.title, 2 * allow.text)}\n\n`,
    `Goal \`${metadata.name}\`${standing ?? ""}, resource version ${metadata.resourceVersion}.${reason}\n`,
    objective ? `\n${inline(objective, 4 * allow.text)}\n` : "",
    section("Open tasks", some(isCut ? openTasks(objective) : [], (task) => inline(task, allow.text))),
    section("Needs first", linked(position?.prerequisites)),
    section("Parts", linked(position?.parts)),
    section(
      "Caveats",
      some(
        record.goal.status.outcome === "achieved" ? position?.caveats ?? [] : [],
        ({ kind, detail }) => `${kind}: ${inline(detail, allow.text)}`,
      ),
    ),
    section(
      "Criteria",
      some(
        criteria,
        (it) =>
          `\`${it.criterionID}\`${it.required ? "" : " (optional)"}, ${verdictWords(it)}: ${
            inline(it.statement, allow.text)
          }`,
      ),
    ),
    section(
      `Items: ${ledger.proven} of ${ledger.total} proven${
        record.goal.status.outcome === "achieved" ? " when finished" : ""
      }`,
      some(
        ledger.items.toSorted((a, b) => Number(a.state === "proven") - Number(b.state === "proven")),
        (item) =>
          `${shortID(item.id)} ${itemWords(item)}${
            item.tests && item.state === "unproven" ? ` (${testWords(item.tests)})` : ""
          }: ${inline(item.item, allow.text)}`
          + (item.state === "proven" ? "" : ` ${code(item.verify, 4 * allow.text)}${failure(item)}`),
      ),
    ),
    section("Dropped", [
      ...some(
        lineage,
        ({ goalRef, reason }) => `Replaces \`${goalRef.name}\`: ${inline(reason, allow.text)}`,
      ),
      ...some(
        lineage.flatMap(({ dropped }) => dropped),
        ({ item }) => `Dropped: ${inline(item, allow.text)}`,
      ),
    ]),
    section("Notes", [
      earlier > 0 && `- …${plural(earlier, "earlier note")}`,
      ...notes.map(({ text, author, pinned }) =>
        `- ${pinned ? "Pinned, " : ""}${author ? `${inline(author, 30)}: ` : ""}${
          inline(text, (pinned ? 2 : 1) * allow.text)
        }`
      ),
    ]),
    section(
      "Now",
      fields.map(([label, text]) =>
        `- ${label}: ${inline(text, (/^(Next|Blocker)/.test(label) ? 3 : 1) * allow.text)}`
      ),
    ),
  ].join("");
  const cut = body.includes("…") ? " `goal show` has what … left out." : "";
  return `${body}\n${advice}${cut}\n`;
}

/** `goal` is the words that name the goal on the command line. `advice` adds the commands to run next. */
export function renderBrief(
  record: GoalRecord,
  ledger: LedgerView,
  goal: string,
  { advice = true, position, isApproved }: { advice?: boolean; position?: Position; isApproved?: boolean } =
    {},
): string {
  const criteria = criteriaWithVerdicts(record, ledger, isApproved).filter((it) =>
    it.evidenceMethod !== BY_LEDGER
  );
  const material: Material = {
    record,
    ledger,
    progress: continuation(record),
    criteria,
    position,
    advice: advice ? nextCommand(record, ledger, goal, position) : "",
  };
  const prose = criteria.length;
  const entries = ledger.total > SMALL_GOAL_ITEMS
    ? ledger.total + prose
    : Math.max(SMALL_GOAL_ITEMS, ledger.total ? 0 : prose);
  // Each linked goal, caveat and pinned note gets room of its own.
  const extras =
    [position?.parts, position?.prerequisites, position?.caveats].flat().filter(Boolean).length / 2
    + material.progress.notes.filter(({ pinned }) => pinned).length;
  const budget = Math.min(MOST_BYTES, BYTES_PER_ITEM * (entries + extras));
  let brief = "";
  for (const allowance of allowances()) {
    brief = render(material, allowance);
    if (byteLength(brief) < budget) break;
  }
  return brief;
}
