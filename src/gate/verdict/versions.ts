// The versions of a project on which a check is replayed. Each is today's tree with an overlay.
import picomatch from "picomatch/posix.js";
import type { Settings } from "../../../gen/types.ts";
import { encode } from "../../system/text.ts";
import { judgedBy, namesFile } from "../checks/check-text.ts";
import {
  assertsNothing,
  isLintSetting,
  isNamedLikeJudge,
  mixedFormat,
  roleOf,
  type TestRole,
} from "../ecosystems/files.ts";

export interface Version {
  /** Equal for equal content and mode. */
  id: string;
  mode: string;
  /** Absent if the content is lost. */
  bytes?: Uint8Array;
  /** Empty for a binary file. */
  text: string;
}

/** A file that differs between an earlier tree and today's. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
}

/** The files to put in place of today's. One without a version is left out. */
export type VersionOverlay = Map<string, Version | undefined>;

/** A change, classified as test or code for one check. A mixed file may be both. */
export interface ClassifiedChange extends Change {
  role?: TestRole | "mixed";
  inTests: boolean;
  inCode: boolean;
}

const withText = ({ before, after }: Change, text: string): Version => ({
  id: text,
  mode: (after ?? before)!.mode,
  bytes: encode(text),
  text,
});
const texts = ({ before, after }: Change): [string, string] => [before?.text ?? "", after?.text ?? ""];

/** What helps to tell tests from code, besides the files themselves. */
export interface Hints extends Pick<Settings, "tests" | "code"> {
  /** The text of the project's scripts. A file that they name, such as `check.sh`, may count as a test. */
  scripts: string;
}

/** A glob that matches a folder matches all that is in it. */
function matcherOf(globs: readonly string[]): (path: string) => boolean {
  const patterns = globs.map((glob) => glob.replace(/^\.?\/|\/$/g, "")).flatMap((it) => [it, `${it}/**`]);
  return picomatch(patterns, { dot: true });
}

/** Says which changes are to tests and which to code, for the check `command`. */
export function classifyChanges(
  changes: readonly Change[],
  command: string,
  hints: Hints,
): ClassifiedChange[] {
  const judge = judgedBy(command);
  const { scripts } = hints;
  const [isTest, isCode] = [hints.tests, hints.code].map(matcherOf);
  function roleFor({ path, before, after }: Change): TestRole | undefined {
    if (isLintSetting(path)) return "setting";
    if (judge === "settings") return undefined;
    const isJudge = isTest(path)
      || (isNamedLikeJudge(path) && namesFile(`${command} ${scripts}`, path) && isScript(path));
    return roleOf(path, (before ?? after)!.text) ?? (isJudge ? "support" : undefined);
  }
  return changes.map((change): ClassifiedChange => {
    if (judge === "nothing" || isCode(change.path)) return { ...change, inTests: false, inCode: true };
    const role = roleFor(change);
    const format = role || (judge === "settings" && mixedFormat(change.path)?.isSource)
      ? undefined
      : mixedFormat(change.path);
    if (!format || format.onlyFor?.test(`${command} ${scripts}`) === false) {
      return { ...change, role, inTests: !!role, inCode: !role };
    }
    const [before, after] = texts(change);
    const inTests = format.tests(before) !== format.tests(after);
    const inCode = !inTests || format.code(before) !== format.code(after);
    return { ...change, role: inTests ? "mixed" : undefined, inTests, inCode };
  });
}

/** A module in a source folder is the product, even if it is called `check` or `verify`. */
const isScript = (path: string): boolean => !/(?:^|\/)(?:src|lib|app|pkg|cmd|internal)\//.test(path);

/** A new test file with no assertion. It may fail on the old code by a missing import, but proves nothing. */
export const isHollow = ({ role, before, after }: ClassifiedChange): boolean =>
  role === "case" && !before && assertsNothing(after!.text);

/** Today's tests on the starting code. */
export function withoutWork(changes: readonly ClassifiedChange[]): VersionOverlay {
  const overlay: VersionOverlay = new Map();
  for (const change of changes) {
    const format = !change.inTests || change.role === "mixed" ? mixedFormat(change.path) : undefined;
    const backport = changes.some(({ role, path }) => role === "mixed" && mixedFormat(path) === format)
      && (format?.backport ?? (change.inTests && format?.graft));
    if (isHollow(change)) overlay.set(change.path, undefined);
    else if (change.inCode) {
      overlay.set(change.path, backport ? withText(change, backport(...texts(change))) : change.before);
    }
  }
  return overlay;
}

/** Puts the starting tests back on today's code. A new file stays if `keeps` says so, unless it is a runner's setting. */
export function restoredTests(
  changes: readonly ClassifiedChange[],
  keeps: (change: ClassifiedChange) => boolean,
): VersionOverlay {
  const overlay: VersionOverlay = new Map();
  for (const change of changes.filter(({ inTests }) => inTests)) {
    const { path, role, before, after } = change;
    if (role === "mixed") {
      const format = mixedFormat(path)!;
      const [start, today] = texts(change);
      const restored = (format.restore ?? format.graft)(today, start);
      const isNewSource = !before && format.isSource;
      if (isNewSource || format.tests(restored) === format.tests(today)) continue;
      overlay.set(path, change.inCode && after ? withText(change, restored) : before);
    } else if (before || role === "setting" || !keeps(change)) overlay.set(path, before);
  }
  return overlay;
}

/** The starting tests on today's code. A new file that the check or the code names stays, as they need it to run. */
export function startingTests(changes: readonly ClassifiedChange[], command: string): VersionOverlay {
  const code = changes.filter(({ inCode }) => inCode).map(({ after }) => after?.text ?? "");
  const isNamed = (path: string) => {
    const stem = path.replace(/.*\/|\.[^/]*$/g, "");
    return namesFile(command, path) || code.some((text) => text.includes(stem) && namesFile(text, path));
  };
  return restoredTests(changes, ({ path }) => isNamed(path));
}

/** The starting tests on the starting code. New files that the check names stay, and so do new scripts that it calls. */
export function startingTree(changes: readonly ClassifiedChange[], command: string): VersionOverlay {
  const overlay: VersionOverlay = new Map();
  for (const change of changes) {
    const { path, role, before } = change;
    const isNamed = !before && (role === "case" || role === "support") && namesFile(command, path);
    const format = role === "mixed" && before ? mixedFormat(path) : undefined;
    const [start, today] = texts(change);
    const scripts = format?.restore?.(today, start);
    if (scripts && format!.tests(scripts) !== format!.tests(start)) {
      if (!change.inCode && format!.tests(scripts) === format!.tests(today)) continue;
      overlay.set(path, withText(change, format!.graft(start, scripts)));
    } else if (!isNamed) overlay.set(path, before);
  }
  return overlay;
}
