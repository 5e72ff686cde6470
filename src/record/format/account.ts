// An account says what the work did to the tests, by class and name.
import type { NamedTest, TestAccount } from "../../../gen/types.ts";
import { plural } from "../../system/text.ts";

/** The classes of a test, those that most need a reviewer first. */
export const CLASSES = ["silenced", "changed", "removed", "skipped", "edited", "fixed", "added"] as const;
export const LISTS = [...CLASSES, "shownBy"] as const;
export type ListName = typeof LISTS[number];

const WEAKEST_FIRST = ["seen", "status", "counts", "names"] as const;
const MOST_NAMED = 100;

export const countOf = (tests: readonly NamedTest[] = []): number =>
  tests.reduce((sum, { count = 1 }) => sum + count, 0);

/** The account with each of its lists put through `change`. */
export function withLists(
  account: TestAccount,
  change: (tests: NamedTest[], list: ListName) => NamedTest[],
): TestAccount {
  const lists = LISTS.map((list) => [list, change(account[list] ?? [], list)] as const);
  const { judgedBy, passing } = account;
  return { judgedBy, passing, ...Object.fromEntries(lists.filter(([, tests]) => tests.length > 0)) };
}

/** Names the first tests, counts the rest by file, and then counts what is still left. */
export function bounded(tests: readonly NamedTest[], most = MOST_NAMED): NamedTest[] {
  const group = (some: NamedTest[], file?: string): NamedTest => (
    { name: `${countOf(some)} more`, file, count: countOf(some), isGone: some[0].isGone }
  );
  const byFile = [...Map.groupBy(tests.slice(most), ({ file }) => file)]
    .map(([file, some]) => group(some, file));
  const rest = byFile.slice(most);
  return [...tests.slice(0, most), ...byFile.slice(0, most), ...rest.length > 0 ? [group(rest)] : []];
}

/** Whether one of `listed` is `test`, or stands for it. */
export function isListed(listed: readonly NamedTest[], { name, file }: NamedTest): boolean {
  return listed.some((it) =>
    (!it.file || !file || it.file === file) && (it.count || it.name === name || it.renamedTo === name)
  );
}

/** One account of several checks. A test that more than one of them runs is listed once. */
export function joinAccounts(accounts: readonly TestAccount[]): TestAccount | undefined {
  if (accounts.length <= 1) return accounts[0];
  const telling = accounts.filter((account) => account.passing > 0 || LISTS.some((list) => account[list]));
  const judgedBy = WEAKEST_FIRST.find((way) => telling.some((it) => it.judgedBy === way)) ?? "status";
  // Checks often overlap, as a suite and one of its files do, so a sum could overstate what passes.
  const passing = Math.max(...accounts.map(({ passing }) => passing));
  return withLists({ judgedBy, passing }, (_, list) => {
    const all = accounts.flatMap((account) => account[list] ?? []);
    return bounded([...new Map(all.map((test) => [`${test.file}\0${test.name}`, test])).values()]);
  });
}

/** Absent for a round that `finish` did not judge, or that an earlier release made. */
export const accountOf = (
  round: { checks: readonly { account?: TestAccount }[] } | undefined,
): TestAccount | undefined => joinAccounts(round?.checks.flatMap(({ account }) => account ?? []) ?? []);

const BASIS = {
  names: "",
  counts: "judged by counts",
  status: "judged by exit status",
  seen: "not replayed, but judged by what `verify` saw",
};

/** What a proof amounts to, such as "shown by 3 tests; changes 2 tests" or "shown by no test; 412 still pass". */
export function amountsTo(account: TestAccount): string {
  const { judgedBy, passing, shownBy } = account;
  const tests = (list?: NamedTest[]) => plural(countOf(list), judgedBy === "names" ? "test" : "check");
  const does = (verb: string, list?: NamedTest[]) => list && `${verb} ${tests(list)}`;
  return [
    shownBy ? `shown by ${tests(shownBy)}` : "shown by no test",
    does("silences", account.silenced),
    does("changes", account.changed),
    does("removes", account.removed),
    account.skipped && `skips ${plural(countOf(account.skipped), "new test")}`,
    does("edits", account.edited),
    !shownBy && passing > 0 && `${passing} still ${passing === 1 ? "passes" : "pass"}`,
    BASIS[judgedBy],
  ].filter(Boolean).join("; ");
}

export function testLabel({ name, file, renamedTo }: NamedTest): string {
  return `${name}${file && file !== name ? ` (${file})` : ""}${renamedTo ? `, now ${renamedTo}` : ""}`;
}
