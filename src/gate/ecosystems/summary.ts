// Reads what test runners print: how many tests passed, failed and were skipped, and which failed.
import type { TestCounts } from "../../../gen/types.ts";
import { testsRun } from "../../record/format/round.ts";
import { clip } from "../../system/text.ts";

interface Runner {
  /** One closing summary. A check may print several, which add up. */
  summary: RegExp;
  /** The counts in one summary. By default they are read from words such as "3 passed". */
  counts?(summary: string): TestCounts;
  /** Its first group that matches is a failing test's name. */
  failing: RegExp;
  /** Failures that it counts although they are no test of their own. Mending them must not look like losing tests. */
  extra?: RegExp;
  /** What it prints before each group of tests that gets a summary of its own. */
  opening?: RegExp;
}

const WORDS = {
  passed: "passed|passing|pass|xpassed",
  failed: "failed|failing|fail|failures|cancelled",
  skipped: "skipped|skip|pending|ignored|todo|xfailed|expected failures?|expected fail",
};

function total(text: string, pattern: string): number {
  return [...text.matchAll(new RegExp(pattern, "gm"))].reduce((sum, [, count]) => sum + Number(count), 0);
}

function countsBy(pattern: (words: string) => string): (summary: string) => TestCounts {
  const count = (text: string, kind: keyof typeof WORDS) => total(text, pattern(`(?:${WORDS[kind]})\\b`));
  return (text) => ({
    passed: count(text, "passed"),
    failed: count(text, "failed"),
    skipped: count(text, "skipped"),
  });
}
const numberFirst = countsBy((words) => `(\\d+) ${words}`);
const wordFirst = countsBy((words) => `\\b${words}[ =]+(\\d+)`);

const RUNNERS: Record<string, Runner> = {
  // node:test, tape, and Mocha's TAP reporter.
  tap: {
    summary: /^[#ℹ] tests +\d+\n(?:[#ℹ] \w+ +[\d.]+\n)+/gm,
    counts: wordFirst,
    extra: /^not ok \d+ (?:plan != count|test exited without ending|\.end\(\) already called)/gm,
    failing: /^ *not ok \d+ (?:- )?(?!.*# TODO)(.+)|^ *✖ (.+) \([\d.]+m?s\)$/gm,
  },
  jest: { summary: /^Tests: +(?:\d+ \w+, )*\d+ total$/gm, failing: /^ +● (?!Console$)(.+)/gm },
  vitest: { summary: /^ +Tests +(?:\d+ .*\(\d+\)|no tests)$/gm, failing: /^ +FAIL +(.+)/gm },
  mocha: {
    summary: /^ +\d+ passing \(\w+\)\n(?: +\d+ (?:pending|failing)\n)*/gm,
    extra: /^ +(?:\d+\) )?(?:"(?:before|after) (?:each|all)" hook.*|Uncaught error outside test suite):$/gm,
    failing: /^  \d+\) ((?:.+\n {5,})*?.+):$/gm,
  },
  deno: { summary: /^(?:ok|FAILED) \| \d+ passed.*/gm, failing: /^(.+) => \S+:\d+:\d+$/gm },
  pytest: {
    summary:
      /^(?:=+ )?(?:no tests ran|\d+ (?:x?passed|x?failed|skipped|deselected)(?:, \d+ [a-z ]+)*|(?:\d+ warnings?, )?\d+ errors?(?<!\b0 errors)) in [\d.]+s\b.*/gm,
    extra: /^SUBFAILED\b/gm,
    failing: /^(?:FAILED|ERROR) (\S+\.py\S*)/gm,
  },
  unittest: {
    summary: /^Ran \d+ tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN).*/gm,
    counts(summary) {
      const failed = total(summary, "(?:\\(|, )(?:failures|errors)=(\\d+)");
      const { skipped } = wordFirst(summary);
      // Each failing subtest is counted as a failure, but not as a test.
      const ran = Math.max(0, total(summary, "Ran (\\d+)") - skipped);
      return { passed: Math.max(0, ran - failed), failed: Math.min(ran, failed), skipped };
    },
    failing: /^(?:FAIL|ERROR): (\w+) \(/gm,
  },
  // Go prints no totals, so count each test's result line. A package's line is matched, but counts as 0.
  go: {
    summary: /^ *--- (?:PASS|FAIL|SKIP): \S+ \(|^(?:ok  |FAIL|\?   )\t\S+[\t ].*/gm,
    counts: (line) => ({
      passed: Number(line.includes("--- PASS")),
      failed: Number(line.includes("--- FAIL")),
      skipped: Number(line.includes("--- SKIP")),
    }),
    failing: /^ *--- FAIL: (\S+)/gm,
  },
  cargo: {
    opening: /^running \d+ tests?$/gm,
    summary: /^test result: \w+\. \d+ passed.*/gm,
    failing: /^---- (.+) stdout ----$/gm,
  },
};

/** TAP without closing counts: a plan, and one line for each test. */
const BARE_TAP: Runner = {
  summary: /^(?:not )?ok \d+\b.*/gm,
  counts(line) {
    const [skipped, failed] = [/# (?:skip|todo)/i.test(line), line.startsWith("not")];
    return {
      passed: Number(!skipped && !failed),
      failed: Number(!skipped && failed),
      skipped: Number(skipped),
    };
  },
  failing: RUNNERS.tap.failing,
};

/** node:test counts a file as one test if it reports none, or if it fails outside its tests. */
const WHOLE_FILES = {
  passed: /^(?:ok \d+ - |✔ )(\S.*\.[cm]?[jt]s)(?: \([\d.]+m?s\))?$/gm,
  failed: /^(?:not ok \d+ - |✖ )(\S.*\.[cm]?[jt]s)(?: \([\d.]+m?s\))?$/gm,
};
const NOTHING_TO_RUN =
  /^Could not find '|No test(?:s| files| modules) found|no test specified|file or directory not found|ERROR: not found|_FailedTest\.\w+\)\n-+\n(?:AttributeError|ImportError: Failed to import test module: (\w+)\n[^]*No module named '[\w.]*\1')|no test target named|Start directory is not importable/m;
const MOST_NAMES = 10;

function runnersIn(output: string): Runner[] {
  // Without -v, Go does not name the tests that pass, so they cannot be counted.
  const isTerseGo = !/^=== RUN/m.test(output) && /^ok  \t(?!.*\[no tests)|^--- FAIL|^FAIL\t/m.test(output);
  const found = Object.values(RUNNERS)
    .filter((runner) => output.search(runner.summary) >= 0 && !(isTerseGo && runner === RUNNERS.go));
  return found.length === 0 && /^1\.\.\d+/m.test(output) ? [BARE_TAP] : found;
}

/**
 * The counts in plain-text `output`, or nothing if no known runner closed with a summary.
 * `shouldReport` says whether a file declares tests, so that it does not count as one itself.
 */
export function readSummary(
  output: string,
  shouldReport: (file: string) => boolean = () => false,
): TestCounts | undefined {
  const runners = runnersIn(output);
  const count = (pattern?: RegExp) => pattern ? output.match(pattern)?.length ?? 0 : 0;
  if (runners.length === 0 || runners.some(({ opening, summary }) => count(opening) > count(summary))) {
    return undefined;
  }
  const sum: TestCounts = { passed: 0, failed: 0, skipped: 0 };
  const names = new Set<string>();
  for (const { summary, counts = numberFirst, failing, extra } of runners) {
    for (const [text] of output.matchAll(summary)) {
      const found = counts(text);
      for (const kind of ["passed", "failed", "skipped"] as const) sum[kind] += found[kind];
    }
    sum.failed = Math.max(0, sum.failed - count(extra));
    for (const [, ...groups] of output.matchAll(failing)) {
      if (names.size < MOST_NAMES) names.add(clip(groups.find(Boolean)!.replace(/\s+/g, " ").trim(), 120));
    }
  }
  for (const kind of runners.includes(RUNNERS.tap) ? ["passed", "failed"] as const : []) {
    const files = new Set([...output.matchAll(WHOLE_FILES[kind])].map(([, file]) => file));
    sum[kind] = Math.max(0, sum[kind] - [...files].filter(shouldReport).length);
  }
  return names.size > 0 ? { ...sum, failing: [...names] } : sum;
}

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
