// Compares the runs of one command, and puts each test in its class.
import type { NamedTest, TestAccount } from "../../../gen/types.ts";
import { type ListName, LISTS, withLists } from "../../record/format/account.ts";
import { testsRun } from "../../record/format/round.ts";
import { clip, oneLine, plural } from "../../system/text.ts";
import { judgedBy, namesFile } from "../checks/check-text.ts";
import { declaresTests } from "../ecosystems/files.ts";
import { followsRename, onlyAdds } from "./edits.ts";
import {
  failsAsAWhole,
  hasFailingTest,
  hasNames,
  isCounted,
  loadFailure,
  mayHold,
  pair,
  type Run,
  type Runs,
  type Test,
  testsOf,
  withAliases,
} from "./runs.ts";
import type { ClassifiedChange } from "./versions.ts";

type Lists = Record<ListName, NamedTest[]>;

/** The goal's work, as far as the comparison needs it. */
export interface CheckedWork {
  command: string;
  changes: readonly ClassifiedChange[];
}

/** A name that differs from run to run cannot be looked for later, so its entry stands for any one test of its file. */
const named = ({ name, file, alias }: Test, message?: string): NamedTest => ({
  name,
  file,
  count: alias ? 1 : undefined,
  message,
});

/** The edits that could have altered a starting test. A new file of tests could not. */
const alterations = ({ changes }: CheckedWork): ClassifiedChange[] =>
  changes.filter(({ inTests, before, role }) => inTests && (before || role === "setting"));

/** Whether only files of test cases were altered, and no fixture, helper, script or setting. */
const altersOnlyCases = (work: CheckedWork): boolean =>
  alterations(work).every(({ before }) => before && declaresTests(before.text));

/** Says whether the work may have altered a test, through its file or through what any test may use. */
export function isAlteredBy(work: CheckedWork): (test: Pick<Test, "file">) => boolean {
  const [edits, onlyCases] = [alterations(work).filter((change) => !onlyAdds(change)), altersOnlyCases(work)];
  return ({ file }) => !onlyCases || edits.some(({ path }) => mayHold(file, path));
}

/** The tests that the work started with, each with its result then. A run that failed may not have named them all. */
function testsAtStart({ start, startingTests }: Runs, { changes }: CheckedWork): Test[] {
  if (!start) return [];
  const newFiles = new Set(changes.filter(({ before }) => !before).map(({ path }) => path));
  const isOld = ({ file }: Test) => !newFiles.has(file!);
  const ran = testsOf(start).filter(isOld);
  const replayed = pair(ran, testsOf(startingTests));
  const known = new Set(replayed.values());
  // A file that has both lost and gained names makes them from the code, so the start did not merely stop early.
  const shifting = new Set(ran.filter((test) => !replayed.has(test)).map(({ file }) => file));
  const others = testsOf(startingTests).filter((it) => !known.has(it) && isOld(it) && it.status !== "skip")
    .flatMap((test): Test[] => {
      const message = loadFailure(start, test);
      if (message !== undefined) return [{ ...test, status: "fail", message }];
      if (start.hasFailed && (!shifting.has(test.file) || test.status === "fail")) {
        return [{ ...test, status: "unreached" }];
      }
      // Today's code has given the starting tests a new case. It matters only if it fails.
      return test.status === "fail" ? [{ ...test, status: "pass" }] : [];
    });
  return [...ran.filter(({ status }) => status !== "skip"), ...others];
}

/** Gives each test that is gone a new one from its file that does on the starting code what it did. */
function renamings(
  gone: readonly Test[],
  fresh: readonly Test[],
  backported: Map<Test, Test>,
): Map<Test, Test> {
  const keyOf = (file?: string, status?: string) => `${file}\0${status}`;
  const free = Map.groupBy(fresh, (test) => keyOf(test.file, backported.get(test)?.status));
  return new Map(gone.flatMap((test) => {
    const successor = free.get(keyOf(test.file, test.status))?.shift();
    return successor ? [[test, successor] as const] : [];
  }));
}

function compareNames(runs: Runs, work: CheckedWork, lists: Lists): void {
  const { today, startingTests, withoutWork } = runs;
  const atStart = testsAtStart(runs, work);
  const passing = testsOf(today).filter(({ status }) => status === "pass");
  const [kept, replayed] = [pair(atStart, testsOf(today)), pair(atStart, testsOf(startingTests))];
  const backported = pair(passing, testsOf(withoutWork));
  const old = new Set(kept.values());
  const fresh = passing.filter((test) => !old.has(test));
  const renamed = renamings(atStart.filter((test) => !kept.has(test)), fresh, backported);
  const isAltered = isAlteredBy(work);
  const stoppedEarly = hasFailingTest(startingTests);

  /** How the starting version of a test fails on today's code, if it does. */
  function breakage(test: Test): string | undefined {
    const { status, message = "" } = replayed.get(test) ?? {};
    if (status === "pass" || status === "fail") return status === "fail" ? message : undefined;
    const unloaded = loadFailure(startingTests, test);
    const isExcused = unloaded === undefined && stoppedEarly && !status && test.status !== "fail";
    return isAltered(test) && !isExcused ? unloaded ?? "" : undefined;
  }

  /** Today's tests that may show the work, and whether each is known to differ from the start's. */
  const candidates = new Map(fresh.map((test) => [test, true]));
  for (const test of atStart) {
    const [now, broken] = [kept.get(test) ?? renamed.get(test), breakage(test)];
    const hadFailed = test.status === "fail" || (test.status === "unreached" && broken !== undefined);
    // A check may expect a test to fail, but not only since its script was edited.
    if (now?.status === "fail") {
      if (startingTests.hasFailed) lists.silenced.push(named(test, now.message));
      continue;
    }
    if (now) candidates.delete(now);
    if (now?.status !== "pass") {
      if (hadFailed) lists.silenced.push({ ...named(test, broken || test.message), isGone: true });
      else lists.removed.push({ ...named(test, broken), withItsCode: broken !== undefined || undefined });
    } else if (hadFailed && broken !== undefined) lists.silenced.push(named(test, broken || test.message));
    else if (hadFailed) lists.fixed.push(named(now, test.message));
    else {
      const entry = { ...named(test, broken), renamedTo: renamed.get(test)?.name };
      if (broken !== undefined || entry.renamedTo) {
        lists[broken === undefined ? "edited" : "changed"].push(entry);
      }
      candidates.set(now, broken !== undefined);
    }
  }
  const successors = new Set(renamed.values());
  lists.added.push(...fresh.filter((test) => !successors.has(test)).map((test) => named(test)));
  const known = new Set(pair(testsOf(runs.start), testsOf(today)).values());
  const isNewlySkipped = (test: Test) => test.status === "skip" && !old.has(test) && !known.has(test);
  if (runs.start && !runs.start.hasFailed) {
    lists.skipped.push(...testsOf(today).filter(isNewlySkipped).map((it) => named(it)));
  }
  lists.shownBy.push(...lists.fixed);
  for (const [test, differs] of withoutWork ? candidates : []) {
    const { status, message = "" } = backported.get(test) ?? {};
    const unbuilt = !status && differs
      ? loadFailure(withoutWork!, test) ?? (failsAsAWhole(withoutWork!) ? "" : undefined)
      : undefined;
    if (status === "fail" || unbuilt !== undefined) lists.shownBy.push(named(test, unbuilt ?? message));
  }
}

/** A file that could not be loaded stands for its tests, where no run has named them. */
function compareUnloaded(
  { start, startingTests, withoutWork }: Runs,
  { changes }: CheckedWork,
  lists: Lists,
): void {
  const isListedIn = (place: string | undefined, ...some: NamedTest[][]) =>
    some.flat().some(({ file }) => mayHold(place, file));
  for (const { file, message } of start?.report.unloaded ?? []) {
    const own = changes.filter(({ path }) => file && mayHold(file, path));
    const isNew = own.some(({ path, before }) => path === file && !before);
    if (isNew || isListedIn(file, lists.fixed, lists.silenced)) continue;
    const whole = { name: file ?? "the tests that did not build", file, message };
    const runsNow = isListedIn(file, testsOf(startingTests)) || own.some(({ inCode }) => inCode);
    if (runsNow && loadFailure(startingTests, whole) === undefined) {
      lists.fixed.push(whole);
      lists.shownBy.push(whole);
    } else {
      lists.silenced.push({ ...whole, isGone: loadFailure(startingTests, whole) === undefined || undefined });
    }
  }
  // An old test that was made stricter may need the work even to load.
  if (!withoutWork?.hasFailed || start?.hasFailed || lists.shownBy.length > 0) return;
  lists.shownBy.push(
    ...withoutWork.report.unloaded.map(({ file, message }) => ({
      name: file ?? "the tests' build",
      file,
      message,
    })),
  );
}

function compareCounts({ today, start, startingTests }: Runs, lists: Lists): void {
  const ran = ({ report: { counts } }: Run) => counts ? testsRun(counts) : 0;
  const count = start
    ? ran(start) - Math.min(ran(today), startingTests.hasFailed ? Infinity : ran(startingTests))
    : 0;
  if (count <= 0) return;
  const lost = { name: `${plural(count, "test")} of ${ran(start!)}`, count };
  if (start!.report.counts!.failed > 0) lists.silenced.push({ ...lost, isGone: true });
  else lists.removed.push(lost);
}

/** The check as one test, for the failures that no named test explains. */
function compareStatus(runs: Runs, work: CheckedWork, byNames: boolean, lists: Lists): void {
  const { start, startingTests, withoutWork } = runs;
  const fails = (run?: Run) => !!run && (byNames ? failsAsAWhole(run) : run.hasFailed);
  const altered = alterations(work).filter((change) => !onlyAdds(change));
  const edits = altered.some(({ before }) => before) ? altered.filter(({ before }) => before) : altered;
  const whole = { name: clip(oneLine(work.command), 200) };
  const isEmpty = (...some: NamedTest[][]) => some.every(({ length }) => length === 0);
  // The starting tests cannot cover new code, so a threshold of coverage fails them although each one passes.
  const isExcused = byNames && hasNames(startingTests) && altersOnlyCases(work);
  if (fails(startingTests) && !isExcused && isEmpty(lists.changed, lists.silenced)) {
    const files = edits.length > 0 ? edits.map(({ path }) => ({ name: path, file: path })) : [whole];
    const isGone = edits.length > 0 && edits.every(({ after }) => !after) || undefined;
    if (fails(start)) lists.silenced.push(...files.map((it) => ({ ...it, isGone })));
    else if (!isGone) lists.changed.push(...files);
    else if (isEmpty(lists.removed)) lists.removed.push(...files.map((it) => ({ ...it, withItsCode: true })));
  }
  if (!isEmpty(lists.shownBy, lists.silenced)) return;
  const isNew = work.changes.some((it) => it.inTests && !it.before && namesFile(work.command, it.path));
  const isFixed = fails(start) && !startingTests.hasFailed;
  if (isFixed) lists[isNew ? "added" : "fixed"].push(whole);
  if (isFixed || fails(withoutWork)) lists.shownBy.push(whole);
}

/** The account as a refactor or a chore has it: tests that only follow a rename, or new settings, are edited. */
export function allowingRenames(
  account: TestAccount,
  { startingTests }: Runs,
  work: CheckedWork,
): TestAccount {
  const { changed = [], removed = [], added = [], edited = [] } = account;
  // New settings may be needed to find or load the tests, but must not be what makes an assertion hold.
  const settingsMayDiffer = account.judgedBy === "names"
    ? !hasFailingTest(startingTests)
    : judgedBy(work.command) === "settings";
  if (!changed.every(isAlteredBy(work)) || !followsRename(work.changes, settingsMayDiffer)) return account;
  const isRetitled = removed.every(({ withItsCode }) => withItsCode) && added.length === removed.length;
  const retitled = isRetitled
    ? removed.map((test, index) => ({ ...test, renamedTo: added[index].name }))
    : [];
  const followed = [...changed, ...retitled].map(({ name, file, renamedTo }) => ({ name, file, renamedTo }));
  if (followed.length === 0) return account;
  return withLists(account, (tests, list) => {
    if (list === "edited") return [...edited, ...followed];
    if (list === "shownBy") return account.fixed ?? [];
    return list === "changed" || (isRetitled && (list === "removed" || list === "added")) ? [] : tests;
  });
}

export function compareRuns(given: Runs, work: CheckedWork): TestAccount {
  const runs = withAliases(given);
  const all = Object.values(runs);
  const basis = all.some(hasNames) ? "names" : all.some(isCounted) ? "counts" : "status";
  const lists = Object.fromEntries(LISTS.map((list) => [list, []])) as unknown as Lists;
  if (basis === "names") {
    compareNames(runs, work, lists);
    compareUnloaded(runs, work, lists);
  } else compareCounts(runs, lists);
  compareStatus(runs, work, basis === "names", lists);
  return withLists(
    { judgedBy: basis, passing: runs.today.report.counts?.passed ?? 0 },
    (_, list) => lists[list],
  );
}
