// What `goal run` tells an agent.
import type { LedgerView } from "../../gen/types.ts";
import { fenced, oneLine } from "../model/base/text.ts";
import { criteriaItems, type GoalRecord } from "../model/record/record.ts";
import { BY_LEDGER } from "../model/record/verdicts.ts";
import { renderBrief } from "./brief.ts";
import { section } from "./markdown.ts";
import { itemWords } from "./wording.ts";

const FAILURES_QUOTED = 10;

function criteriaSection(record: GoalRecord): string {
  const prose = criteriaItems(record).filter((it) => it.evidenceMethod !== BY_LEDGER);
  return section(
    "Criteria",
    prose.map((it) => `- ${oneLine(it.statement)}${it.required ? "" : " (optional)"}`),
  );
}

export function planPrompt(record: GoalRecord, rejection: string | undefined): string {
  const { title, objective, ledger } = record.goal.spec;
  const existing = ledger && JSON.stringify(ledger.map(({ item, verify }) => ({ item, verify })), null, 2);
  return [
    `Plan this goal. Read the project, but change nothing in it.\n\n# ${oneLine(title)}\n`,
    section("Objective", [objective]),
    criteriaSection(record),
    section("Items already in the ledger", [
      existing && `They stay as they are. List only what they miss.\n\n${fenced(existing, "json")}`,
    ]),
    section("Your answer", [
      "Print one JSON list. Each entry has exactly two keys: `item`, one thing that must become true, and `verify`, a",
      "POSIX shell command, run from the project's root with no input, that exits 0 only when it is true.\n",
      "- Each check must fail now, and pass only when the work is real. Test behaviour, not that a file or word exists.",
      "- Together the items must cover the whole objective and every criterion.",
      "- A check must not change the project's files or need a person.",
      "- Items can never be edited or removed, so get each command right.",
    ]),
    section("Your last answer was refused", [rejection && fenced(rejection)]),
  ].join("");
}

export function buildPrompt(record: GoalRecord, ledger: LedgerView, goal: string): string {
  const { spec, status } = record.goal;
  const failing = ledger.items.filter((item) => item.state !== "proven");
  const hidden = failing.length - FAILURES_QUOTED;
  const repeats = status.run?.repeats ?? 0;
  return [
    "Work on the goal below until its checks pass. This is one step of a loop: when you stop, every check is run, and\n"
    + "only their results count. Do not edit the goal's record, weaken a check or a test, or run `goal finish` or\n"
    + "`goal supersede`. Leave what the next step should know with `goal note --message TEXT`.\n\n",
    renderBrief(record, ledger, goal, { advice: false }),
    section("Objective in full", [spec.objective]),
    criteriaSection(record),
    section("Latest failures", [
      ...failing.slice(0, FAILURES_QUOTED).map((item) =>
        `${oneLine(item.item)} (${itemWords(item)})\n\n${fenced(`$ ${item.verify}\n${item.output ?? ""}`)}`
      ),
      hidden > 0 && `${hidden} more are in \`goal ledger list\`.`,
    ]),
    section("Take another approach", [
      repeats >= 2
      && `The last ${repeats} steps ended in the same failure. Do not repeat them: find out why they failed,\nand take a different approach.`,
    ]),
  ].join("");
}
