// Reads what test runners print.
import type { TestCounts } from "../../../gen/types.ts";
import { testsRun } from "../../record/format/round.ts";

const NOTHING_TO_RUN =
  /^Could not find '|No test(?:s| files| modules) found|no test specified|file or directory not found|ERROR: not found|_FailedTest\.\w+\)\n-+\n(?:AttributeError|ImportError: Failed to import test module: (\w+)\n[^]*No module named '[\w.]*\1')|no test target named|Start directory is not importable/m;

/** Whether a run that did not pass merely found no test to run. */
export function foundNothing({ tests, output }: { tests?: TestCounts; output: string }): boolean {
  if (NOTHING_TO_RUN.test(output)) return !tests || testsRun(tests) <= 1;
  return !!tests && testsRun(tests) === 0 && !tests.failing
    && !/\[(?:build|setup) failed\]|\berror\b/i.test(output);
}

/** Whether output says that a package, and not a file of the project, could not be found. */
export function lacksPackage(output: string): boolean {
  return /Cannot find (?:module|package) '[^./]|No module named|: (?:command )?not found$/m.test(output);
}

/** Whether a run failed only because tests that were marked as expected to fail have passed. */
export function failedByPassing({ tests, output }: { tests?: TestCounts; output: string }): boolean {
  const surprises = output.match(
    /^\[XPASS\(strict\)\]|^Unexpected success$|^ +Failing test passed|^Error: Expect test to fail/gm,
  );
  return !!tests
    && (surprises?.length === tests.failed || (tests.failed === 0 && /unexpected successes=/.test(output)));
}

const SKIPPED_TEST =
  /^ *(?:- |○ skipped |↓ )(.+)|^ *(?:ok \d+ (?:- )?|﹣ )(.+?)(?: \(.*\))? # SKIP|--- SKIP: (\S+)|^test (\S+) \.\.\. ignored|^(\S+::\S+) SKIPPED/gm;

/** Whether `output` lists one of the `names` as skipped. Some runners list no skipped tests. */
export function listsAsSkipped(output: string, names: readonly string[]): boolean {
  return [...output.matchAll(SKIPPED_TEST)].some(([, ...groups]) =>
    names.some((name) => name.endsWith(groups.find(Boolean)!))
  );
}
