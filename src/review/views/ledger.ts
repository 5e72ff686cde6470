import type {
  Achievement,
  CheckRun,
  GoalLog,
  ItemRole,
  ItemView,
  LedgerItem,
  LedgerView,
  NamedTest,
  Supersession,
  TestAccount,
  TestCounts,
  TestFiles,
  Verification,
} from "../../../gen/types.ts";
import { amountsTo, bounded, CLASSES, testLabel, withLists } from "../../record/format/account.ts";
import { passCount, testWords } from "../../record/format/round.ts";
import { shortID } from "../../record/format/terms.ts";
import { FLAKY, itemWords } from "../../record/format/wording.ts";
import { shortTime } from "../../system/clock.ts";
import { excerpt } from "../../system/excerpt.ts";
import type { Screen } from "../../system/screen.ts";
import { byteLength, clip, listSome, plural, trim } from "../../system/text.ts";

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
    .map(([kind, paths]) => screen.wrap(listSome(paths, 5), `  Test files ${kind}: `));
}

/** The tests by class. With `how`, also the first line of what each that shows the work gave without it. */
export function accountLines(screen: Screen, account: TestAccount | undefined, how = false): string[] {
  if (!account) return [];
  const names = (tests: NamedTest[]) => listSome(tests.map(({ name }) => name), 5);
  const failures = how ? account.shownBy ?? [] : [];
  return [
    screen.wrap(amountsTo(account), "  The work is "),
    ...CLASSES.flatMap((list) => account[list] ? screen.wrap(names(account[list]), `  Tests ${list}: `) : []),
    ...failures.slice(0, 5).flatMap((test) => [
      screen.wrap(testLabel(test), "  Fails without the work: "),
      ...outputLines(screen, excerpt(test.message ?? "", 300)),
    ]),
  ];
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
          ...item.flaky ? [screen.paint("yellow", FLAKY)] : [],
        ].join(", "),
      ),
      ...outputLines(screen, excerpt(item.output ?? "", 500)),
    ]),
    ...accountLines(screen, ledger.tests, true),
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

export function achievementText(screen: Screen, { goalID, items, tests, caveats }: Achievement): string {
  const verdict = caveats.length > 0
    ? `${screen.paint("yellow", `Achieved with ${plural(caveats.length, "caveat")}`)}: ${goalID}`
    : `${screen.paint("green", "Achieved")} ${goalID}`;
  return [
    ...items.length > 0 ? [checksText(screen, items)] : [],
    ...accountLines(screen, tests),
    ...caveats.map(({ kind, detail }) =>
      screen.wrap(`${kind}: ${detail}`, `  ${screen.paint("yellow", "!")} `)
    ),
    verdict,
  ].join("\n");
}

export function logText(screen: Screen, { events, items, tests }: GoalLog): string {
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
  return (screen.block("History", history)
    + screen.block("Latest results", [...results, ...accountLines(screen, tests, true)])).trimStart();
}

const PASSING_BYTES = 1000;
const FAILING_BYTES = 6000;

/** A round's answer, cut to what an agent can afford: failures first, then the work, then as many others as fit. */
export function shortened<Output extends Achievement | Verification>(output: Output): Output {
  const limit = output.items.every(({ result }) => result === "pass") ? PASSING_BYTES : FAILING_BYTES;
  const fits = (value: unknown) => byteLength(JSON.stringify(value)) <= limit;
  if (fits(output)) return output;
  const rank = ({ result, role }: Output["items"][number]) => result !== "pass" ? 0 : role === "work" ? 1 : 2;
  const items = output.items.map((it) => ({ ...it, item: clip(it.item, 60), verify: clip(it.verify, 60) }))
    .sort((a, b) => rank(a) - rank(b));
  const tests = "tests" in output && output.tests;
  const few = (some: NamedTest[]) =>
    bounded(some.map(({ name, count }) => ({ name: clip(name, 60), count })), 2);
  const lean = {
    ...output,
    ...tests && { tests: { ...withLists(tests, few), shownBy: undefined }, testFiles: undefined },
  };
  const first = (count: number) => ({
    ...lean,
    items: items.slice(0, count),
    unlisted: items.length - count || undefined,
  });
  let count = 0;
  while (count < items.length && fits(first(count + 1))) count++;
  return first(count);
}
