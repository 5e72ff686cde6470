// Asks the three questions of one check.
import type { CheckOutcome as Outcome, TestCounts } from "../../../gen/types.ts";
import { testsRun } from "../../record/format/round.ts";
import { namesFile } from "../checks/commands.ts";
import { countDeclarations, isManifest, steersRunner } from "../ecosystems/files.ts";
import { failedByPassing, foundNothing, listsAsSkipped } from "../ecosystems/summary.ts";
import { linesOf, readFailure, type Reading, type SeenFailure } from "./failures.ts";
import {
  type Change,
  type ClassifiedChange,
  classifyChanges,
  type Overlay,
  startingTests,
  startingTree,
  withoutWork,
} from "./versions.ts";

export interface Run extends Outcome {
  exitCode: number;
  output: string;
}

/** One distinct command, with all that is known of it. */
export interface Check {
  command: string;
  today: Run;
  /** It belongs to another goal, so it must keep passing but cannot show this goal's work. */
  isForeign?: boolean;
  /** What it gave on the starting tree, if a round ran there. */
  atStart?: Outcome;
  failure?: SeenFailure;
  /** The tests that were first seen failing, and how the files have changed since. Uncommitted drafts are left out. */
  firstNamed?: { failing: string[]; since: Change[] };
}

/** Runs a command on a version of the project. `onStart` says that the version has the starting code. */
export type Replay = (command: string, overlay: Overlay, onStart: boolean) => Promise<Run>;

/** A fall in the number of tests that run, from `before` to `now`. */
export interface Loss {
  before?: TestCounts;
  now?: TestCounts;
}

const SKIP_CALL = /\bpytest\.(?:skip|xfail|importorskip)\b|\bSkipTest\b/;

const isEmptyRun = (run: Run): boolean =>
  run.exitCode === 0 ? !!run.tests && testsRun(run.tests) === 0 : foundNothing(run);

function lossBetween(before: Outcome | undefined, { tests: now }: Outcome): Loss | undefined {
  if (!before?.tests) return undefined;
  return !now || testsRun(now) < testsRun(before.tests) ? { before: before.tests, now } : undefined;
}

const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);
const addedTests = ({ before, after }: Change): number =>
  countDeclarations(after?.text ?? "") - countDeclarations(before?.text ?? "");

export class Inquiry {
  readonly changes: ClassifiedChange[];
  readonly seen?: Reading;
  /** What today's tests gave without the work, if that is known. */
  without?: Outcome;
  showsWork = false;
  /** The starting tests on today's code, if they had to be replayed. */
  private starting?: Run;
  private readonly classify: (some: readonly Change[]) => ClassifiedChange[];
  private readonly replays: Run[] = [];

  constructor(
    readonly check: Check,
    changes: readonly Change[],
    scripts: string,
    private readonly port: Replay,
  ) {
    const classify = this.classify = (some: readonly Change[]) =>
      classifyChanges(some, check.command, scripts);
    this.changes = classify(changes);
    this.seen = check.failure && readFailure(check.failure, this.changes, classify);
    if (this.seen?.isEnough && !check.isForeign) {
      this.showsWork = true;
      this.without = { result: "fail", tests: check.failure!.tests };
    } else if (!this.testsDiffer && check.atStart?.result === "pass") this.without = check.atStart;
  }

  get testsDiffer(): boolean {
    return this.changes.some(({ inTests }) => inTests);
  }

  private async replay(overlay: Overlay, onStart = false): Promise<Run> {
    const given = await this.port(this.check.command, overlay, onStart);
    const run: Run = !onStart && failedByPassing(given) ? { ...given, result: "pass", exitCode: 0 } : given;
    this.replays.push(run);
    return run;
  }

  /**
   * Runs earlier tests on today's code. New test files may be needed there, by a coverage threshold, or may be in the
   * way, as when they use a new helper. So either choice may pass, and the likelier is tried first.
   */
  private async replayEarlierTests(changes: readonly ClassifiedChange[]): Promise<Run | undefined> {
    const isNamed = ({ path }: Change) => namesFile(this.check.command, path);
    const withNew = startingTests(changes, (change) => isNamed(change) || !steersRunner(change.after!.text));
    if (withNew.size === 0) return undefined;
    const withoutNew = startingTests(changes, isNamed);
    if (withoutNew.size === withNew.size) return this.replay(withNew);
    const mayClash = changes.some((it) => withNew.has(it.path) && (it.role !== "case" || addedTests(it) < 0));
    const [first, second] = mayClash ? [withoutNew, withNew] : [withNew, withoutNew];
    const run = await this.replay(first);
    if (run.result === "pass" || isEmptyRun(run)) return run;
    const other = await this.replay(second);
    return other.result === "pass" || (isEmptyRun(other) && !run.tests?.failed) ? other : run;
  }

  /** Do the tests that it started with still pass? Gives the run in which they do not. */
  async brokenStartingTests(): Promise<Run | undefined> {
    const run = this.starting = await this.replayEarlierTests(this.changes);
    return run && run.result !== "pass" && !isEmptyRun(run) ? run : undefined;
  }

  /** Did the work make it pass? */
  async tryWithoutWork(): Promise<void> {
    if (this.without || this.check.isForeign) return;
    const overlay = withoutWork(this.changes);
    const run = overlay.size > 0 ? await this.replay(overlay, true) : this.check.today;
    this.without = run;
    this.showsWork = run.result !== "pass" && run.exitCode !== 0 && !isEmptyRun(run);
  }

  /** Whether a check that once failed, and passes without the work, has another good reason for passing now. */
  async isExcused(hasOutputs = false): Promise<boolean> {
    const { seen, check: { failure } } = this;
    if (!seen || failure!.overtaken) return true;
    const isUpgrade = seen.since.some(({ path, inCode }) => inCode && isManifest(path));
    // A replay that has today's dependencies or build outputs may pass by them, so only the failure can show the work.
    const hidesWork = isUpgrade && failure!.outside
      || (hasOutputs && !failure!.outside && seen.since.some((it) => it.inCode));
    if (!seen.isMidway && !hidesWork && !failure!.uninstalled) return false;
    const run = await this.replayEarlierTests(seen.since);
    if (run && run.result !== "pass") return false;
    if (hidesWork && !seen.isMidway) {
      this.showsWork = true;
      this.without = { result: "fail", tests: failure!.tests };
    }
    return true;
  }

  /**
   * A test that was seen failing must still fail without the work, or else pass as it was then. Gives the run in which
   * it does not. This holds whoever has edited it, and however much other work stands beside it.
   */
  async silencedTests(): Promise<{ run: Run; since: ClassifiedChange[] } | undefined> {
    const { failing = [], since: changes = [] } = this.check.firstNamed ?? {};
    const silent = failing.filter((name) => !this.without?.tests?.failing?.includes(name));
    const since = this.classify(changes);
    const run = silent.length > 0 ? await this.replayEarlierTests(since) : undefined;
    return run?.tests?.failing?.some((name) => silent.includes(name)) ? { run, since } : undefined;
  }

  /** Did they all run? */
  async lostTests(): Promise<Loss | undefined> {
    const { today, atStart, failure } = this.check;
    if (today.result !== "pass") return { before: atStart?.tests, now: today.tests };
    const earlier = [this.without?.tests, failure?.overtaken ? undefined : failure?.tests];
    const skipped = earlier.find((before) => before && this.skipsWhatFailed(before));
    if (skipped) return { before: skipped, now: today.tests };
    // Work in progress may have had more tests than the start, so a loss since then is only a reason to look.
    const lossByWork = lossBetween(this.without, today);
    if (lossByWork && !(this.seen?.isEnough && this.seen.isMidway)) return lossByWork;
    const isSuspect = this.starting ? this.ranTooFew(this.starting) : lossByWork;
    const baseline = atStart ?? (isSuspect ? await this.replay(startingTree(this.changes), true) : undefined);
    return lossBetween(baseline, this.starting ?? today);
  }

  /** More skips alone prove nothing, since a failing run may have stopped before it reached those that were always skipped. */
  private skipsWhatFailed(before: TestCounts): boolean {
    const { tests: now, output } = this.check.today;
    if (!now || now.skipped <= before.skipped) return false;
    const skipsFromCode = this.changes.some(({ inTests, before, after }) =>
      !inTests && SKIP_CALL.test(after?.text ?? "") && !SKIP_CALL.test(before?.text ?? "")
    );
    return testsRun(now) < testsRun(before) || skipsFromCode || listsAsSkipped(output, before.failing ?? []);
  }

  /** Whether the starting tests ran suspiciously few cases on today's code. If so, a replay checks it. */
  private ranTooFew({ tests }: Run): boolean {
    const { tests: today } = this.check.today;
    if (!today || !tests) return !!today && this.starting!.result === "pass";
    const edits = this.changes.filter(({ inTests }) => inTests);
    const hasGrown =
      sum(edits.map(({ before, after }) => linesOf(after?.text).size - linesOf(before?.text).size)) > 0;
    const added = sum(edits.map(addedTests));
    return !hasGrown && added <= 0 && testsRun(tests) < testsRun(today) - added;
  }

  /** A failure in a scratch copy counts only if the check can pass there. Gives the run in which it cannot. */
  async failureOfTheCopy(): Promise<Run | undefined> {
    const { replays } = this;
    const failures = replays.filter((run) => run.exitCode !== 0 && !isEmptyRun(run));
    if (failures.length === 0 || replays.some((run) => run.exitCode === 0)) return undefined;
    // The starting tests matched nothing, but another replay named a failing test, so the runner works there.
    if (this.starting && isEmptyRun(this.starting) && this.without?.tests?.failing) return undefined;
    const run = await this.replay(new Map());
    return run.exitCode === 0 ? undefined : run;
  }
}
