import type {
  Achievement,
  CheckRun,
  GoalLog,
  ItemRole,
  ItemView,
  LedgerItem,
  LedgerView,
  Supersession,
  TestCounts,
  TestFiles,
} from "../../../gen/types.ts";
import { listSome, plural, trim } from "../../model/base/text.ts";
import { shortTime } from "../../model/base/time.ts";
import { passCount } from "../../model/ledger/round-file.ts";
import { shortID } from "../../model/ledger/terms.ts";
import { excerpt } from "../../model/runners/excerpt.ts";
import { testWords } from "../../model/runners/summary.ts";
import { itemWords } from "../wording.ts";
import type { Screen } from "./screen.ts";

const INDENT = "    ";

function outputLines(screen: Screen, output: string): string[] {
  const lines = trim(output) ? output.trimEnd().split("\n") : [];
  return lines.map((line) => screen.paint("dim", screen.wrap(line, `${INDENT}│ `)));
}

const ROLE_WORDS: Record<ItemRole, string> = { work: "fails without the work", guard: "a guard" };

function facts({ tests, role }: { tests?: TestCounts; role?: ItemRole }): string[] {
  return [...tests ? [testWords(tests)] : [], ...role ? [ROLE_WORDS[role]] : []];
}

function testFileLines(screen: Screen, files: TestFiles = {}): string[] {
  return Object.entries(files).filter(([, paths]) => paths?.length)
    .map(([kind, paths]) => screen.wrap(listSome(paths, 5), `  Tests ${kind}: `));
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
      ...itemLines(
        screen,
        item,
        markOf(screen, item),
        [
          item.role ? screen.paint("green", "proven when finished") : screen.state(itemWords(item)),
          ...facts(item),
        ].join(", "),
      ),
      ...outputLines(screen, excerpt(item.output ?? "", 500)),
    ]),
    ...testFileLines(screen, ledger.testFiles),
    ...ledger.shell ? [screen.wrap(ledger.shell, "  Checks ran through: ")] : [],
    ...ledger.reviewer ? [screen.wrap(ledger.reviewer, "  Reviewed by a model: ")] : [],
  ]) + droppedText(screen, ledger.lineage);
}

/** A round's results. */
export function checksText(screen: Screen, checks: readonly CheckRun[]): string {
  const passed = passCount(checks);
  return [
    ...checks.flatMap((check) => {
      const time = screen.paint("dim", `(${(check.durationMs / 1000).toFixed(1)} s)`);
      if (check.result === "pass") {
        return [
          screen.wrap(
            `${[check.item, facts(check).join(", ")].filter(Boolean).join(": ")} ${time}`,
            `  ${screen.paint("green", "✓")} `,
          ),
        ];
      }
      const status = `${
        [screen.state(check.result), `exit status ${check.exitCode}`, ...facts(check)].join(", ")
      } ${time}`;
      return [
        ...itemLines(screen, check, screen.paint("red", "✗"), status),
        ...outputLines(screen, check.output),
      ];
    }),
    `  ${screen.bar(passed, checks.length)}  ${passed} of ${checks.length} passed`,
  ].join("\n");
}

export function achievementText(screen: Screen, { goalID, items, testFiles, caveats }: Achievement): string {
  const verdict = caveats.length > 0
    ? `${screen.paint("yellow", `Achieved with ${plural(caveats.length, "caveat")}`)}: ${goalID}`
    : `${screen.paint("green", "Achieved")} ${goalID}`;
  return [
    ...items.length > 0 ? [checksText(screen, items)] : [],
    ...testFileLines(screen, testFiles),
    ...caveats.map(({ kind, detail }) =>
      screen.wrap(`${kind}: ${detail}`, `  ${screen.paint("yellow", "!")} `)
    ),
    verdict,
  ].join("\n");
}

export function logText(screen: Screen, { events, items }: GoalLog): string {
  const history = events.map(({ at, kind, text }) =>
    screen.wrap(`${kind}${text && `: ${text}`}`, `  ${screen.paint("dim", shortTime(at))}  `)
  );
  const results = items.flatMap((check) => [
    ...itemLines(
      screen,
      check,
      check.result === "pass" ? screen.paint("green", "✓") : screen.paint("red", "✗"),
      [screen.state(check.result), ...facts(check)].join(", "),
    ),
    ...outputLines(screen, check.output),
  ]);
  return (screen.block("History", history) + screen.block("Latest results", results)).trimStart();
}
