import type { CheckRun, ItemView, LedgerItem, LedgerView, Supersession } from "../../../gen/types.ts";
import { trim } from "../../model/base/text.ts";
import { passCount } from "../../model/ledger/round-file.ts";
import { shortID } from "../../model/ledger/terms.ts";
import { itemWords } from "../wording.ts";
import type { Screen } from "./screen.ts";

const INDENT = "    ";

function outputLines(screen: Screen, output: string, most: number): string[] {
  const lines = trim(output) ? output.trimEnd().split("\n") : [];
  const hidden = lines.length - most;
  return [...hidden > 0 ? [`… ${hidden} earlier lines`] : [], ...lines.slice(-most)]
    .map((line) => screen.paint("dim", screen.wrap(line, `${INDENT}│ `)));
}

export function itemLines(screen: Screen, item: LedgerItem, mark: string, status?: string): string[] {
  return [
    screen.wrap(item.item, `  ${mark} `),
    screen.wrap(screen.paint("dim", shortID(item.id)) + (status ? `  ${status}` : ""), INDENT),
    screen.wrap(item.verify, `${INDENT}${screen.paint("dim", "$")} `),
  ];
}

function markOf(screen: Screen, { state, latest }: ItemView): string {
  if (state === "unproven") return latest ? screen.paint("red", "✗") : screen.paint("dim", "○");
  return state === "proven" ? screen.paint("green", "✓") : screen.paint("yellow", "~");
}

export function droppedText(screen: Screen, lineage: readonly Supersession[] = []): string {
  return lineage.map(({ goalRef, reason, dropped }) =>
    screen.block(`Replaces ${goalRef.name}`, [
      screen.wrap(reason, "  "),
      ...dropped.flatMap((item) => itemLines(screen, item, screen.paint("red", "−"), "dropped")),
    ])
  ).join("");
}

export function ledgerText(screen: Screen, ledger: LedgerView): string {
  const { proven, total, alreadyMet } = ledger;
  return screen.block("Ledger", [
    `  ${screen.bar(proven, total)}  ${proven} of ${total} proven${
      alreadyMet ? ", finished as already met" : ""
    }`,
    ...ledger.items.flatMap((item) => [
      ...itemLines(screen, item, markOf(screen, item), screen.state(itemWords(item))),
      ...outputLines(screen, item.output ?? "", 3),
    ]),
  ]) + droppedText(screen, ledger.lineage);
}

/** A round's results. A single check shows all the output that was kept. */
export function checksText(screen: Screen, checks: readonly CheckRun[]): string {
  const passed = passCount(checks);
  return [
    ...checks.flatMap((check) => {
      const time = screen.paint("dim", `(${(check.durationMs / 1000).toFixed(1)} s)`);
      if (check.result === "pass") {
        return [screen.wrap(`${check.item} ${time}`, `  ${screen.paint("green", "✓")} `)];
      }
      const status = `${screen.state(check.result)}, exit status ${check.exitCode} ${time}`;
      return [
        ...itemLines(screen, check, screen.paint("red", "✗"), status),
        ...outputLines(screen, check.output, checks.length === 1 ? Infinity : 12),
      ];
    }),
    `  ${screen.bar(passed, checks.length)}  ${passed} of ${checks.length} passed`,
  ].join("\n");
}
