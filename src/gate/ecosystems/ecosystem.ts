// What goal can know of an ecosystem. Each has one file in this folder, and a line in `ecosystems.ts`.
import type { TestCounts } from "../../../gen/types.ts";
import type { Mixed } from "./mixed.ts";
import type { Result } from "./report.ts";

/** Paths are from the project's root. */
export interface Project {
  has(path: string): boolean;
  /** Empty if there is no such file. */
  read(path: string): string;
  /** The names in a folder. */
  list(folder: string): string[];
}

/** A check that is about to run. */
export interface Asking {
  /** A temporary folder for listeners and what they write. */
  folder: string;
  project: Project;
  /** The check, and the project's scripts that it may call. */
  scripts: string;
  /** Empty if the variable is not set. */
  env(name: string): string;
}

/** How runners are made to give names, and to run their tests although they have cached results. */
export interface Request {
  env?: Record<string, string>;
  /** A line of shell to run in the project before the check. */
  before?: string;
  /** Files to write in the folder. */
  files?: Record<string, string>;
  /**
   * Lines of shell to run before a program that the check finds on the PATH, which is `$real`. `junit` prints a path
   * for JUnit XML, and `claim` keeps runners that the tests start from being heard.
   */
  shims?: Record<string, string | undefined>;
}

/** A runner's closing lines, for when it gives no names. A check may print several, which add up. */
export interface Summary {
  pattern: RegExp;
  /** By default they are read from words such as "3 passed". */
  counts?(summary: string): TestCounts;
}

/** A step of a GitHub workflow. */
export type WorkflowStep = { name?: string; run: string } | {
  uses: string;
  with?: Record<string, string | boolean>;
};

/** What a fresh CI machine needs before the project's checks can run. */
export interface Toolchain {
  /** Provide the language and its package manager. */
  tools: WorkflowStep[];
  /** Installs the project's dependencies. The settings' `setup` takes its place. */
  install?: string;
}

export interface Ecosystem {
  /** Paths of files that hold tests. */
  cases?: RegExp;
  /** Paths of files that hold tests if they have this text, whatever they are called. */
  imports?: [path: RegExp, text: RegExp];
  /** The start of one test. */
  declaration?: RegExp;
  /** Text by which one test file can keep others from running, such as `.only`. */
  steering?: RegExp;
  /** Paths of fixtures, snapshots and helpers. */
  support?: RegExp;
  /** Text that marks a file in a top-level `support/` or `helpers/` as a helper of tests. Others there are code. */
  asserts?: RegExp;
  /** Paths of files that tell a runner what to run, or that it loads unasked. */
  settings?: RegExp;
  /** Paths of files that tell a linter or a type checker what to accept. */
  lintSettings?: RegExp;
  /** Files that hold both tests or their settings and other things. */
  mixed?: [path: RegExp, Mixed][];
  /** Paths of files that say which dependencies to install. */
  manifests?: RegExp;
  /** Names of ignored folders that hold installed dependencies. */
  dependencies?: RegExp;
  /** Names of ignored files and folders that building or testing makes again. */
  outputs?: RegExp;

  /** The command that usually runs all tests, if the project is of this ecosystem. */
  suite?(project: Project): string | undefined;
  toolchain?(project: Project): Toolchain | undefined;
  ask?(asking: Asking): Request;
  /** The results in a check's output, or in a log that a listener wrote: one list for each run of a runner. */
  read?(output: string, project: Project): Result[][];
  /** The file of a test that the JUnit XML at `path` gives none. */
  locate?(test: { classname: string; name: string; path: string }, project: Project): string | undefined;
  summaries?: Summary[];
  /** What a runner prints when it finds no test to run. */
  nothingToRun?: RegExp;
}

/** Matches a path that ends with one of `names`. A name that ends in a slash matches all in that folder. */
export function named(...names: RegExp[]): RegExp {
  const endings = names.map(({ source }) => source.endsWith("/") ? source : `${source}$`);
  return new RegExp(`(?:^|/)(?:${endings.join("|")})`);
}

const WORDS = {
  passed: "passed|passing|pass|xpassed",
  failed: "failed|failing|fail|failures?|cancelled",
  skipped: "skipped|skip|pending|ignored|todo|xfailed|expected fail(?:ures?)?",
};

function countsBy(pattern: (words: string) => string): (summary: string) => TestCounts {
  const count = (text: string, words: string) =>
    [...text.matchAll(new RegExp(pattern(`(?:${words})\\b`), "g"))].reduce(
      (sum, [, n]) => sum + Number(n),
      0,
    );
  return (text) => ({
    passed: count(text, WORDS.passed),
    failed: count(text, WORDS.failed),
    skipped: count(text, WORDS.skipped),
  });
}

/** Reads "3 passed, 1 failed". */
export const numberFirst = countsBy((words) => `(\\d+) ${words}`);
/** Reads "pass 3, fail=1". */
export const wordFirst = countsBy((words) => `\\b${words}[ =]+(\\d+)`);
