// What one run of a check says of its tests.
import type { TestCounts } from "../../../gen/types.ts";

export interface TestResult {
  /** The full name with its suites, and without the file, so that it stays the same when the test is moved. */
  name: string;
  /** From the project's root, where the runner tells. */
  file?: string;
  status: "pass" | "fail" | "skip";
  /** The first assertion that failed. */
  message?: string;
}

export interface TestReport {
  /** Absent if no runner gave names. */
  tests?: TestResult[];
  counts?: TestCounts;
  /** The test files that could not be built or loaded, or whose process ended early. */
  unloaded: { file?: string; message: string }[];
}
