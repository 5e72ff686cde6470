// The brief: all that a fresh agent needs in order to go on, in as few bytes as will do.
import type { Continuation, CriterionView, ItemView, LedgerView } from "../../gen/types.ts";
import { byteLength, plural, tailBytes, trim } from "../model/base/text.ts";
import { workItems } from "../model/ledger/protection.ts";
import { shortID } from "../model/ledger/terms.ts";
import { isProven } from "../model/ledger/view.ts";
import { continuation } from "../model/record/continuation.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { BY_LEDGER, criteriaWithVerdicts } from "../model/record/verdicts.ts";
import { code, inline, section } from "./markdown.ts";
import { continuationFields, itemWords, stateWords, verdictWords } from "./wording.ts";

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

function nextCommand(record: GoalRecord, ledger: LedgerView, goal: string): string {
  const { status } = record.goal;
  if (status.outcome !== "open") return `This goal is ${status.outcome}. Do no more work on it.`;
  if (status.execution === "paused") return `Paused: do no work until \`goal unpause ${goal}\` is asked for.`;
  if (status.execution !== "active") return `When work can go on, run \`goal unpause ${goal}\`.`;
  if (workItems(record).length === 0) {
    return `Add checks with \`goal ledger add ${goal} --item TEXT --verify COMMAND\`.`;
  }
  if (isProven(ledger)) return `Every item is proven: run \`goal finish ${goal}\`.`;
  return `Check with \`goal verify ${goal}\`; log with \`goal note\`; end with \`goal finish\`.`;
}

/** What a brief is made from, worked out once for all the sizes that are tried. */
interface Material {
  record: GoalRecord;
  ledger: LedgerView;
  progress: Continuation;
  /** Those in prose. */
  criteria: CriterionView[];
  advice: string;
}

function render({ record, ledger, progress, criteria, advice }: Material, allow: Allowance): string {
  const { metadata, spec, status } = record.goal;
  const some = <T>(entries: readonly T[], line: (entry: T) => string): string[] => [
    ...entries.slice(0, allow.entries).map((entry) => `- ${line(entry)}`),
    ...entries.length > allow.entries ? [`- …and ${entries.length - allow.entries} more`] : [],
  ];
  const failure = ({ output = "" }: ItemView): string => {
    // Whole lines read better than a cut one, if at least one fits.
    const tail = tailBytes(trim(output), allow.text);
    const end = tail.length < trim(output).length ? tail.slice(tail.indexOf("\n") + 1) : tail;
    return end && `\n  ${code(end.length < trim(output).length ? `…${end}` : end, Infinity)}`;
  };
  const needs = spec.relationships.dependsOnGoalRefs ?? [];
  const lineage = spec.lineage ?? [];
  const fields = continuationFields(progress);
  // A pause's own note would only repeat the blocker.
  const fresh = progress.notes.filter(({ text }) =>
    !progress.blocker || !text.replace(/^\w+: /, "").startsWith(progress.blocker)
  );
  const notes = fresh.slice(-allow.notes);
  const earlier = progress.totalNotes - progress.notes.length + fresh.length - notes.length;

  const body = [
    `# ${inline(spec.title, 2 * allow.text)}\n\n`,
    `Goal \`${metadata.name}\`: ${stateWords(status)}, resource version ${metadata.resourceVersion}.\n`,
    spec.objective ? `\n${inline(spec.objective, 4 * allow.text)}\n` : "",
    section("Needs first", some(needs, ({ name }) => `\`${name}\``)),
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
      `Items: ${ledger.proven} of ${ledger.total} proven`,
      some(
        ledger.items.toSorted((a, b) => Number(a.state === "proven") - Number(b.state === "proven")),
        (item) =>
          `${shortID(item.id)} ${itemWords(item)}: ${inline(item.item, allow.text)}`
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
      ...notes.map(({ text }) => `- ${inline(text, allow.text)}`),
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
  { advice = true } = {},
): string {
  const criteria = criteriaWithVerdicts(record, ledger).filter((it) => it.evidenceMethod !== BY_LEDGER);
  const material: Material = {
    record,
    ledger,
    progress: continuation(record),
    criteria,
    advice: advice ? nextCommand(record, ledger, goal) : "",
  };
  const prose = criteria.length;
  const entries = ledger.total > SMALL_GOAL_ITEMS
    ? ledger.total + prose
    : Math.max(SMALL_GOAL_ITEMS, ledger.total ? 0 : prose);
  const budget = Math.min(MOST_BYTES, BYTES_PER_ITEM * entries);
  let brief = "";
  for (const allowance of allowances()) {
    brief = render(material, allowance);
    if (byteLength(brief) < budget) break;
  }
  return brief;
}
