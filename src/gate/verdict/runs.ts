// The runs of one command that a verdict compares, and what can be read from each.
import type { NamedTest } from "../../../gen/types.ts";
import { isWithin } from "../../system/workspace.ts";
import type { TestReport, TestResult } from "../ecosystems/report.ts";

export interface Run {
  /** A runner that only found no test to run has not failed, whatever its exit status. */
  hasFailed: boolean;
  report: TestReport;
  output: string;
  /** It ran in a copy of the project, at another path. */
  isCopy?: boolean;
}

export interface Runs {
  /** Today's tests on today's code: the check itself. */
  today: Run;
  /** The starting tests on the starting code. Absent if the other runs leave nothing for it to tell. */
  start?: Run;
  /** The starting tests on today's code. It is `today` if they are all among today's. */
  startingTests: Run;
  /** Today's tests on the starting code. Absent if the work is shown without it. */
  withoutWork?: Run;
  /** `today` again, in the lab. */
  control?: Run;
}

/** `unreached` is for a test that a failing run may have stopped short of. */
export interface Test extends Omit<TestResult, "status"> {
  status: TestResult["status"] | "unreached";
  /** What it is known by, if its name differs from run to run. */
  alias?: string;
}

export const testsOf = (run: Run | undefined): Test[] => run?.report.tests ?? [];
export const hasNames = (run: Run | undefined): boolean => testsOf(run).length > 0;
export const isCounted = (run: Run | undefined): boolean => !!run?.report.counts;
export const hasFailingTest = (run: Run): boolean => testsOf(run).some(({ status }) => status === "fail");

/** Whether `place`, which is a file, a package's folder or unknown, may hold `file`. */
export function mayHold(place: string | undefined, file: string | undefined): boolean {
  return !place || !file || place === "." || isWithin(place, file);
}

/** Why the run could not load the file of `test`, if that is so. */
export function loadFailure(run: Run, test: Pick<NamedTest, "file">): string | undefined {
  return run.report.unloaded.find(({ file }) => mayHold(file, test.file))?.message;
}

/** It failed, and no test or file is to blame: a build, a linter or a runner without names did. */
export function failsAsAWhole(run: Run): boolean {
  return run.hasFailed && !hasFailingTest(run) && run.report.unloaded.length === 0;
}

/** Finds each of `tests` among `others`: in the same file, or else wherever it has moved. */
export function pair(tests: readonly Test[], others: readonly Test[]): Map<Test, Test> {
  const pairs = new Map<Test, Test>();
  const nameOf = ({ alias, name }: Test) => alias ?? name;
  for (const keyOf of [(test: Test) => `${test.file}\0${nameOf(test)}`, nameOf]) {
    const taken = new Set(pairs.values());
    const free = Map.groupBy(others.filter((other) => !taken.has(other)), keyOf);
    for (const test of tests) {
      const match = pairs.has(test) ? undefined : free.get(keyOf(test))?.shift();
      if (match) pairs.set(test, match);
    }
  }
  return pairs;
}

/** Says whether a test's name is in only one of the runs. */
export function seenOnce(runs: Runs): (test: Pick<Test, "name">) => boolean {
  const sightings = [...new Set(Object.values(runs))]
    .flatMap((run) => [...new Set(testsOf(run).map(({ name }) => name))]);
  const byName = Map.groupBy(sightings, (name) => name);
  return ({ name }) => byName.get(name)?.length === 1;
}

/** In a file whose names differ between two runs of today's tree, those that no other run has go by position. */
export function withAliases(runs: Runs): Runs {
  if (!hasNames(runs.control)) return runs;
  const isOnce = seenOnce(runs);
  const files = new Set(testsOf(runs.today).filter(isOnce).map(({ file }) => file));
  const aliased = (run: Run): Run => {
    const positions = new Map<string | undefined, number>();
    const tests = run.report.tests?.map((test) => {
      if (!files.has(test.file) || !isOnce(test)) return test;
      positions.set(test.file, (positions.get(test.file) ?? 0) + 1);
      return { ...test, alias: `\0${positions.get(test.file)}` };
    });
    return { ...run, report: { ...run.report, tests } };
  };
  const { today, start, startingTests, withoutWork } = runs;
  return {
    today: aliased(today),
    start: start && aliased(start),
    startingTests: aliased(startingTests),
    withoutWork: withoutWork && aliased(withoutWork),
  };
}
