// What a person reads before they approve.
import type { Caveat, Criterion, LedgerView } from "../../gen/types.ts";
import { clip, oneLine, printable } from "../model/base/text.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { itemWords } from "./wording.ts";

const ITEMS_SHOWN = 20;

export function approvalQuestion(
  { goal: { metadata, spec, status } }: GoalRecord,
  ledger: LedgerView,
  { criteria, caveats, by }: { criteria: readonly Criterion[]; caveats: readonly Caveat[]; by: string },
): string {
  const part = (title: string, lines: readonly string[]) =>
    lines.length > 0
      ? `\n${title}\n${lines.map((line) => `  ${line.replaceAll("\n", "\n    ")}\n`).join("")}`
      : "";
  const hidden = ledger.total - ITEMS_SHOWN;
  return printable([
    `${oneLine(spec.title)} (${metadata.name})\n`,
    part("Objective", spec.objective ? [clip(spec.objective, 1000)] : []),
    part("Checks", [
      ...ledger.items.slice(0, ITEMS_SHOWN).map((item) =>
        `${itemWords(item)}: ${oneLine(item.item)}\n$ ${item.verify}`
      ),
      ...hidden > 0 ? [`and ${hidden} more`] : [],
    ]),
    part("You approve", criteria.map(({ statement }) => statement)),
    part("You accept these caveats", caveats.map(({ kind, detail }) => `${kind}: ${detail}`)),
    status.outcome === "open" && criteria.length > 0
      ? "\nThe approval lapses if a file changes before the goal is finished."
      : "",
    `\nApprove as ${by}?`,
  ].join(""));
}
