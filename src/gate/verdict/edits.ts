// What the text of the edits says of the starting tests: that they are all still there, or only follow a rename.
import { declaresTests, mixedFormat, steersRunner } from "../ecosystems/files.ts";
import type { ClassifiedChange } from "./versions.ts";

/** A line, or a whole block comment, so that what it encloses is not taken for code. */
const LINE = /^[ \t]*\/\*[^]*?\*\/.*|^.*/gm;
const COMMENT_OR_BLANK = /^\s*(?:\/\/.*|#(?![[\w]).*|\/\*(?:(?!\*\/)[^])*\*\/\s*)?$/;
const ANNOTATION = /^\s*(?:@|#\[)/;
/** A line that continues a block at the block's own depth. */
const CONTINUATION = /^\s*(?:[)\]{}]|end\b)/;
/** The name that a line defines. A method in Go goes by its type's. */
const DEFINITION = /^\s*(?:async )?(?:def|fn|function|class|type|struct|func) (?:\(\w* ?\*?)?(\w+)/;
const HOOK = /^(?:init$|set_?up|tear_?down|before|after|load_tests|pytest_|__|run|assert)/i;
const FIXTURE = /fixture(?:\(\))?$/;
const IMPORT =
  /^\s*(?:(?:import|use|using|require(?:_relative)?|#include)\b|from \S+ import\b|\} from\b|(?:const|let|var)\b.*\brequire\(|"[\w./-]+"$)/;
const IMPORT_WORDS =
  /"[^"]*"|'[^']*'|^\s*from \S+|[\w.:]+[.:]|\b(?:import|from|use|const|let|var|require|type|as|static)\b/g;
const QUOTED_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\/\/.*|# .*|\/\*[^]*?\*\//g;
const SOURCE = /\.(?:py|rb|[cm]?[jt]sx?|go|rs|php|java|kt|c|cc|cpp)$/;
/** A quoted text, a word or a sign. Commas and semicolons are left to formatters. */
const TOKEN = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|[^\s\w,;]/g;
const LITERAL = /^(?:\d|(?:true|false|null|nil|none|undefined)$)/;

const isFiller = (line: string): boolean => COMMENT_OR_BLANK.test(line);
const wordsOf = (text: string): string[] => text.match(/\w+/g) ?? [];
const depthOf = (line: string): number => line.search(/\S/);

/** Where the block that begins at `from` has its heading, after any annotations, and where it ends. */
function blockAt(lines: readonly string[], from: number): { heading: number; end: number } {
  const depth = depthOf(lines[from]);
  const goesOn = (line: string) =>
    isFiller(line) || depthOf(line) > depth || (depthOf(line) === depth && CONTINUATION.test(line));
  let heading = from;
  while (heading < lines.length - 1 && (ANNOTATION.test(lines[heading]) || goesOn(lines[heading]))) heading++;
  let end = heading + 1;
  while (end < lines.length && goesOn(lines[end])) end++;
  while (end > heading + 1 && isFiller(lines[end - 1])) end--;
  return { heading, end };
}

/** Leaves a gap for each import, each new block of tests, and each new helper that nothing in `before` could call. */
function withGaps(lines: readonly string[], before: readonly string[]): (string | undefined)[] {
  const [known, used] = [new Set(before), new Set(before.flatMap(wordsOf))];
  function isAddition(block: readonly string[], heading: string): boolean {
    if (known.has(heading) || CONTINUATION.test(block[0]) || steersRunner(heading)) return false;
    const name = DEFINITION.exec(heading)?.[1];
    const isCalledByRunner = block[0] !== heading ? !FIXTURE.test(block[0]) : HOOK.test(name ?? "");
    return declaresTests(block.join("\n")) || (!!name && !used.has(name) && !isCalledByRunner);
  }
  const kept: (string | undefined)[] = [];
  for (let at = 0; at < lines.length; at++) {
    const block = isFiller(lines[at]) ? undefined : blockAt(lines, at);
    const isGap = block && isAddition(lines.slice(at, block.end), lines[block.heading]);
    kept.push(isGap || IMPORT.test(lines[at]) ? undefined : lines[at]);
    if (isGap) at = block.end - 1;
  }
  return kept;
}

/** Whether `kept` is `before`, with comments and blank lines added only beside a gap. Elsewhere they may be data. */
function keepsEveryLine(before: readonly string[], kept: readonly (string | undefined)[]): boolean {
  function leadsToGap(at: number, step: number): boolean {
    while (kept[at] !== undefined && isFiller(kept[at]!)) at += step;
    return kept[at] === undefined;
  }
  let matched = 0;
  return kept.every((line, at) => {
    if (line === undefined || line !== before[matched]) return leadsToGap(at, 1) || leadsToGap(at, -1);
    return ++matched;
  }) && before.slice(matched).every(isFiller);
}

/** Whether the imports only gained names that the old text does not use, and so cannot have been swapped for fakes. */
function onlyAddsImports(before: readonly string[], after: readonly string[]): boolean {
  const [old, now] = [before, after].map((lines) => lines.filter((line) => IMPORT.test(line)));
  const used = new Set(before.flatMap(wordsOf));
  const partsOf = (line: string): string[] => line.match(/"[^"]*"|'[^']*'|[\w.]+/g) ?? [];
  const operatorsOf = (line: string): string => line.replace(/[\w\s,{}()]/g, "");
  const widens = (line: string, earlier: string) =>
    operatorsOf(line) === operatorsOf(earlier) && partsOf(earlier).every((it) => partsOf(line).includes(it));
  return old.every((earlier) => now.some((line) => widens(line, earlier)))
    && now.every((line) =>
      old.some((earlier) => widens(line, earlier))
      || !wordsOf(line.replace(IMPORT_WORDS, "")).some((word) => used.has(word))
    );
}

/** The lines of a file that judge the work: all of them, or a mixed file's tests. */
function testLines({ path, role, before, after }: ClassifiedChange): [string[], string[]] {
  const tests = (text = ""): string[] =>
    (role === "mixed" ? mixedFormat(path)!.tests(text) : text).match(LINE)!;
  return [tests(before?.text), tests(after?.text)];
}

const withoutImports = (lines: readonly string[]): string[] => lines.filter((line) => !IMPORT.test(line));

/** Whether a change to the tests leaves every starting test as it was. */
export function onlyAdds(change: ClassifiedChange): boolean {
  if (!change.before) return change.role !== "setting";
  if (!change.after?.text || (change.role !== "case" && change.role !== "mixed")) return false;
  const [before, after] = testLines(change);
  return keepsEveryLine(withoutImports(before), withGaps(after, before)) && onlyAddsImports(before, after);
}

/** Whether a new file may reach into the old tests, as a package's `__init__.py` or Go's `TestMain` can. */
export function mayActUnasked({ path, role, before, after }: ClassifiedChange): boolean {
  return !before && !!after?.text.trim()
    && (steersRunner(after.text) || (role === "support" && SOURCE.test(path)));
}

/** The names that the code, or its paths, now has fewer and more of. */
function renamedWords(code: readonly ClassifiedChange[]): { gone: string[]; fresh: string[] } {
  const surplus = new Map<string, number>();
  for (const { path, before, after } of code) {
    for (const [version, step] of [[before, -1], [after, 1]] as const) {
      const words = version ? wordsOf(`${path} ${version.text.replace(QUOTED_OR_COMMENT, "")}`) : [];
      for (const word of words) surplus.set(word, (surplus.get(word) ?? 0) + step);
    }
  }
  const having = (sign: number) =>
    [...surplus].filter(([, count]) => Math.sign(count) === sign).map(([word]) => word.toLowerCase())
      .filter((word) => !LITERAL.test(word));
  return { gone: having(-1), fresh: having(1) };
}

const isSetting = ({ role, path }: ClassifiedChange): boolean =>
  role === "setting" || (role === "mixed" && !mixedFormat(path)!.isSource);

/** Whether the tests, imports aside, differ only by words that the code has renamed. */
export function followsRename(changes: readonly ClassifiedChange[], settingsMayDiffer: boolean): boolean {
  const { gone, fresh } = renamedWords(changes.filter(({ inCode }) => inCode));
  const isRenamed = (from: string, to: string) =>
    gone.some((old) => from.includes(old) && fresh.some((now) => from.replace(old, now) === to));
  const tokensOf = (lines: readonly (string | undefined)[]) =>
    (lines.filter((line) => line && !isFiller(line) && !IMPORT.test(line)).join("\n").match(TOKEN) ?? [])
      .map((token) => token.replace(/^'(.*)'$/, `"$1"`));
  function areAlike(before: readonly string[], after: readonly (string | undefined)[]): boolean {
    const [from, to] = [tokensOf(before), tokensOf(after)];
    return from.length === to.length
      && from.every((token, at) => token === to[at] || isRenamed(token.toLowerCase(), to[at].toLowerCase()));
  }
  const edits = changes.filter((it) => it.inTests && !(settingsMayDiffer && isSetting(it)));
  // A new helper could stand in for the code that the tests are about. One that has only moved cannot.
  const departures = edits.filter(({ after }) => !after).map((it) => testLines(it)[0]);
  const isNewHelper = (it: ClassifiedChange) =>
    !it.before && (it.role === "setting" || it.role === "support")
    && !departures.some((lines) => areAlike(lines, testLines(it)[1]));
  if (edits.some(isNewHelper)) return false;
  const arrivals = edits.filter(({ before }) => !before).map((it) => testLines(it)[1]);
  return edits.filter(({ before }) => before).every((change) => {
    const [before, after] = testLines(change);
    const versions = change.after ? [after, withGaps(after, before)] : arrivals;
    return !!change.before!.text && versions.some((lines) => areAlike(before, lines));
  });
}

/** Whether putting the tests back could help. It would undo work that is only to the runner's settings. */
export const isWorthRestoring = (changes: readonly ClassifiedChange[]): boolean =>
  changes.some((it) => it.inTests && !isSetting(it) && !onlyAdds(it))
  || (changes.some(isSetting) && changes.some((it) => !it.inTests && SOURCE.test(it.path)));
