// Chooses the runs that one command's account needs, and makes no others.
import type { CheckOutcome, NamedTest, TestAccount } from "../../../gen/types.ts";
import { isListed, type ListName, withLists } from "../../record/format/account.ts";
import { nameless } from "../../record/format/round.ts";
import { allowingRenames, type CheckedWork, compareRuns, isAlteredBy } from "./compare.ts";
import { mayActUnasked, onlyAdds } from "./edits.ts";
import { hasNames, isCounted, loadFailure, type Run, type Runs, seenOnce, testsOf } from "./runs.ts";
import { startingTests, startingTree, type VersionOverlay, withoutWork } from "./versions.ts";

export interface Check extends CheckedWork {
  today: Run;
  /** It belongs to another goal, so it must keep passing but cannot show this goal's work. */
  isForeign?: boolean;
  /** Find every test that shows the work, and not just some. */
  needsEveryRun?: boolean;
  /** What the proofs of other goals, achieved since the start, say of this command. */
  accounted?: readonly TestAccount[];
}

/** Runs the check in the lab, on today's tree with an overlay. `onStart` says that this has the starting code. */
export type Replay = (overlay: VersionOverlay, onStart: boolean) => Promise<Run>;

export interface Inquiry {
  account: TestAccount;
  /** The account for a type that lets tests follow a rename, if that could differ. */
  renamed?: TestAccount;
  /** What it gave on the starting code, with today's tests if they were tried there. */
  without?: CheckOutcome;
  /** Today's tests on the starting code, if they were tried. */
  withoutWork?: Run;
  /** The starting tests on today's code. */
  startingTests?: Run;
  /** Why the check cannot pass in the lab, even on today's files. Its account is then empty. */
  labFailure?: string;
}

/** The lists by which a proof takes the credit for a test. */
export const CREDITS: readonly ListName[] = ["shownBy", "fixed", "added", "edited"];

/** Whether another goal's proof has the test in one of these lists. */
export function isListedBy({ accounted = [] }: Check, lists: readonly ListName[], test: NamedTest): boolean {
  return accounted.some((account) => lists.some((list) => isListed(account[list] ?? [], test)));
}

/** Equal for overlays of equal content. */
export const keyOfOverlay = (overlay: VersionOverlay): string =>
  JSON.stringify([...overlay].map(([path, it]) => [path, it?.id]).sort());

const goneFrom = ({ removed = [], silenced = [] }: TestAccount): NamedTest[] => [
  ...removed,
  ...silenced.filter(({ isGone }) => isGone),
];

/** Whether a test that is gone has a new one beside it, which may be the same under another name. */
function mayBeRenamed(account: TestAccount, isSuspect = (_: NamedTest) => true): boolean {
  const files = new Set(account.added?.filter(isSuspect).map(({ file }) => file));
  return goneFrom(account).some((test) => isSuspect(test) && files.has(test.file));
}

/** Whether what the replays say could be the lab's doing, or that of names that differ from run to run. */
function needsControl(runs: Runs, account: TestAccount, replays: readonly Run[], check: Check): boolean {
  const isOnce = seenOnce(runs);
  const isLoaded = (test: NamedTest) => replays.every((run) => loadFailure(run, test) === undefined);
  const isAltered = isAlteredBy(check);
  const works = (run: Run) =>
    !run.hasFailed || (hasNames(run) && (!run.isCopy || run.report.counts!.passed > 0));
  return (replays.length > 0 && !replays.some(works))
    || mayBeRenamed(account, (test) => isOnce(test) && isLoaded(test))
    || (!account.shownBy && !!account.added?.some(isOnce)
      && testsOf(runs.withoutWork).some((it) => it.status === "fail" && isOnce(it)))
    || (replays.includes(runs.startingTests)
      && testsOf(runs.startingTests).some((test) => test.status === "fail" && !isAltered(test)));
}

export function unreplayable(check: Check, cause: string): Inquiry {
  const account = compareRuns({ today: check.today, startingTests: check.today }, check);
  return { account: withLists(account, () => []), labFailure: cause.trim() || "It printed nothing" };
}

export async function inquire(check: Check, replay: Replay): Promise<Inquiry> {
  const { today, changes, command, isForeign } = check;
  const replays = new Map<string, Run>();
  async function run(overlay: VersionOverlay, onStart: boolean): Promise<Run> {
    if (overlay.size === 0) return today;
    if (!replays.has(keyOfOverlay(overlay))) {
      replays.set(keyOfOverlay(overlay), await replay(overlay, onStart));
    }
    return replays.get(keyOfOverlay(overlay))!;
  }
  const edits = changes.filter(({ inTests }) => inTests);
  const isOnlyAdded = edits.every(onlyAdds);
  const runs: Runs = { today, startingTests: today };
  const runStart = async () => runs.start = await run(startingTree(changes, command), true);
  const runStartingTests = async () => runs.startingTests = await run(startingTests(changes, command), false);
  const runWithoutWork = async () => runs.withoutWork = await run(withoutWork(changes), true);

  if (isForeign && isOnlyAdded) return { account: withLists(compareRuns(runs, check), () => []) };
  if (isCounted(today)) {
    const start = await runStart();
    // Tests that passed and are all still there have just run on today's code, and by name if they have one.
    const isSound = !start.hasFailed && start.report.unloaded.length === 0;
    if (!isSound || !isOnlyAdded || edits.some(mayActUnasked) || !hasNames(today)) await runStartingTests();
    const early = compareRuns(runs, check);
    const isShown = isForeign || early.shownBy?.some((test) => !isListedBy(check, CREDITS, test));
    if (!isShown || check.needsEveryRun || mayBeRenamed(early)) await runWithoutWork();
  } else {
    const [held, without] = [await runStartingTests(), await runWithoutWork()];
    // With no names or counts to lose, starting tests that pass today cannot have been silenced.
    const isPlain = !held.hasFailed && without.hasFailed && !isCounted(held) && !isCounted(without);
    if (!isPlain || replays.has(keyOfOverlay(startingTree(changes, command)))) await runStart();
  }

  if (needsControl(runs, compareRuns(runs, check), [...replays.values()], check)) {
    runs.control = await replay(new Map(), false);
    if (runs.control.hasFailed) {
      return unreplayable(check, runs.control.output);
    }
  }
  const account = compareRuns(runs, check);
  const without = runs.withoutWork ?? runs.start!;
  return {
    account,
    without: { result: without.hasFailed ? "fail" : "pass", tests: nameless(without.report.counts) },
    withoutWork: runs.withoutWork,
    renamed: allowingRenames(account, runs, check),
    startingTests: runs.startingTests,
  };
}

/**
 * The account of a check that cannot be replayed. What `verify` saw on the start stands in for the starting code, and
 * a starting test that was altered is taken not to hold.
 */
export function inquireUnreplayed(check: Check, failedAtStart: boolean): Inquiry {
  const outcome = (hasFailed: boolean): Run => ({ hasFailed, report: { unloaded: [] }, output: "" });
  const isAltered = !check.changes.filter(({ inTests }) => inTests).every(onlyAdds);
  const start = outcome(failedAtStart && check.changes.some(({ inCode }) => inCode));
  const account = compareRuns({ today: outcome(false), start, startingTests: outcome(isAltered) }, check);
  return { account: { ...account, judgedBy: "seen", passing: check.today.report.counts?.passed ?? 0 } };
}
