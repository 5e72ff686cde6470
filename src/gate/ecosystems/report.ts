// What one run of a check says of its tests.
import type { TestCounts } from "../../../gen/types.ts";

export interface TestResult {
  /**
   * The full name with its suites, and without the file, so that it stays the same when the test is moved. A second
   * test of the same name in one file ends in ` (2)`.
   */
  name: string;
  /** From the project's root, where the runner tells. */
  file?: string;
  status: "pass" | "fail" | "skip";
  /** The first assertion that failed. */
  message?: string;
}

/** The message of whatever was running when a runner's process ended. The listeners use the same words. */
export const ENDED_EARLY = "The process ended early";

/** A test file or a package's folder that could not be built or loaded, or whose process ended early. */
export interface Unloaded {
  file?: string;
  message: string;
}

export interface TestReport {
  /** Absent if no runner gave names. */
  tests?: TestResult[];
  /** Of `tests`, or else as the runners printed them. */
  counts?: TestCounts;
  unloaded: Unloaded[];
  /** A runner looked for tests and none ran, although nothing failed to load. */
  foundNothing?: boolean;
}

/** What a runner says of one test or one file. Its path may still be absolute. */
export type Result = TestResult | Unloaded & { status: "unloaded" };

export const NAME_SEPARATOR = " > ";

export function tally(tests: readonly Pick<TestResult, "status">[]): TestCounts {
  const count = (wanted: TestResult["status"]) => tests.filter(({ status }) => status === wanted).length;
  return { passed: count("pass"), failed: count("fail"), skipped: count("skip") };
}
