// Tells tests, fixtures and runner settings from the code under test.
import type { Ecosystem } from "./ecosystem.ts";
import { ECOSYSTEMS } from "./ecosystems.ts";
import type { Mixed } from "./mixed.ts";

type Column = {
  [Key in keyof Ecosystem]-?: Required<Ecosystem>[Key] extends RegExp ? Key : never;
}[keyof Ecosystem];

const matches = (column: Column, text: string): boolean => ECOSYSTEMS.some((it) => it[column]?.test(text));

/** `case`: holds tests. `support`: a fixture, snapshot or helper. `setting`: steers the runner. */
export type TestRole = "case" | "support" | "setting";

const MIXED = ECOSYSTEMS.flatMap(({ mixed }) => mixed ?? []);
const ASSERTION =
  /assert|expect|should|must|check|verif|equal|match|throw|raise|reject|panic|fail|fatal|error|snapshot|unwrap|exit|\bok\(|\b(?:st?|t|require|is)\.(?!end|Run|Log|Parallel|Skip)\w+\(|\?;|\/\/ Output:/i;
const NOT_STATEMENTS =
  /^\s*(?:import\b|from\b|use\b|#(?!\[)|\/\/(?! Output)).*|^\s*(?:const|let|var)\b[^=\n]*=\s*require\([^)]*\)[.\w]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\b(?:def|func|fn) \w+/gm;

export function roleOf(path: string, text = ""): TestRole | undefined {
  if (matches("settings", path)) return "setting";
  if (
    matches("cases", path)
    || ECOSYSTEMS.some(({ imports }) => imports?.[0].test(path) && imports[1].test(text))
  ) {
    return "case";
  }
  if (matches("support", path)) return declaresTests(text) ? "case" : "support";
  return /^(?:support|helpers?)\//.test(path) && matches("asserts", text) ? "support" : undefined;
}

export function mixedFormat(path: string): Mixed | undefined {
  return MIXED.find(([pattern]) => pattern.test(path))?.[1];
}

export const declaresTests = (text: string): boolean => matches("declaration", text);
export const steersRunner = (text: string): boolean => matches("steering", text);
export const isLintSetting = (path: string): boolean => matches("lintSettings", path);
export const isManifest = (path: string): boolean => matches("manifests", path);

/** Whether a file declares tests, but holds nothing that could be an assertion. */
export function assertsNothing(text: string): boolean {
  return declaresTests(text) && !ASSERTION.test(text.replace(NOT_STATEMENTS, ""));
}

/** Whether a file's name suggests a test script or expected output, as `check.sh` and `expected.txt` do. */
export function isNamedLikeJudge(path: string): boolean {
  return /(?:^|[/._-])(?:checks?|verify|tests?|specs?|ci|smoke|acceptance|expected|want)(?:[._-][^/]*)?$|setup[^/]*\.[cm]?[jt]s$/i
    .test(path);
}

/** Whether an ignored path lies in a folder of installed dependencies. */
export function isDependency(path: string): boolean {
  return path.split("/").some((name) => matches("dependencies", name));
}

/** Whether an ignored file or folder is called like something that building or testing makes again. */
export function isOutput(path: string): boolean {
  return matches("outputs", path.slice(path.lastIndexOf("/") + 1));
}

/** Whether a file is a test or a manifest, going by its path alone. */
export function mayJudge(path: string): boolean {
  const format = mixedFormat(path);
  return !!roleOf(path) || (!!format && !format.isSource);
}
