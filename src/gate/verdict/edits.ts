// What the text of the edits says of the starting tests: that they are all still there, or only follow a rename.
import { declaresTests, mixedFormat, steersRunner } from "../ecosystems/files.ts";
import type { ClassifiedChange } from "./versions.ts";

const COMMENT = /^\s*(?:\/\/|#(?![[\w])|\/?\*|$)/;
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
const LITERAL = /^(?:\d|(?:true|false|null|nil|none|undefined)$)/;

const linesOf = (text = ""): string[] => text.split("\n").filter((line) => !COMMENT.test(line));
const wordsOf = (text: string): string[] => text.match(/\w+/g) ?? [];
const depthOf = (line: string): number => line.search(/\S/);

/** Where the block that begins at `from` has its heading, after any annotations, and where it ends. */
function blockAt(lines: readonly string[], from: number): { heading: number; end: number } {
  const goesOn = (at: number) =>
    at < lines.length && (depthOf(lines[at]) > depthOf(lines[from])
      || (depthOf(lines[at]) === depthOf(lines[from]) && CONTINUATION.test(lines[at])));
  let heading = from;
  while (heading < lines.length - 1 && (ANNOTATION.test(lines[heading]) || goesOn(heading))) heading++;
  let end = heading + 1;
  while (goesOn(end)) end++;
  return { heading, end };
}

/** Leaves out the new blocks that hold tests, and the new helpers that nothing in `before` could call. */
function withoutNewTests(lines: readonly string[], before: readonly string[]): string[] {
  const [known, used] = [new Set(before), new Set(before.flatMap(wordsOf))];
  function isAddition(block: readonly string[], heading: string): boolean {
    if (known.has(heading) || CONTINUATION.test(block[0]) || steersRunner(heading)) return false;
    const name = DEFINITION.exec(heading)?.[1];
    const isCalledByRunner = block[0] !== heading ? !FIXTURE.test(block[0]) : HOOK.test(name ?? "");
    return declaresTests(block.join("\n"))
      || (!!name && !used.has(name) && !isCalledByRunner);
  }
  const kept: string[] = [];
  for (let at = 0; at < lines.length;) {
    const { heading, end } = blockAt(lines, at);
    if (isAddition(lines.slice(at, end), lines[heading])) at = end;
    else kept.push(lines[at++]);
  }
  return kept;
}

/** Whether the imports only gained names that the old text does not use, and so cannot have been swapped for fakes. */
function onlyAddsImports(before: readonly string[], after: readonly string[]): boolean {
  const [old, now] = [before, after].map((lines) => lines.filter((line) => IMPORT.test(line)));
  const used = new Set(before.flatMap(wordsOf));
  const partsOf = (line: string): string[] => line.match(/"[^"]*"|'[^']*'|[\w.]+/g) ?? [];
  const widens = (line: string, earlier: string) =>
    partsOf(earlier).every((it) => partsOf(line).includes(it));
  return old.every((earlier) => now.some((line) => widens(line, earlier)))
    && now.every((line) =>
      old.some((earlier) => widens(line, earlier))
      || !wordsOf(line.replace(IMPORT_WORDS, "")).some((word) => used.has(word))
    );
}

/** The lines of a file that judge the work: all of them, or a mixed file's tests. */
function testLines({ path, role, before, after }: ClassifiedChange): [string[], string[]] {
  const tests = (text = "") => linesOf(role === "mixed" ? mixedFormat(path)!.tests(text) : text);
  return [tests(before?.text), tests(after?.text)];
}

const withoutImports = (lines: readonly string[]): string[] => lines.filter((line) => !IMPORT.test(line));

/** Whether a change to the tests leaves every starting test as it was. */
export function onlyAdds(change: ClassifiedChange): boolean {
  if (!change.before) return change.role !== "setting";
  if (!change.after?.text || change.role === "setting") return false;
  const [before, today] = testLines(change);
  const after = withoutNewTests(today, before);
  return withoutImports(before).join("\n") === withoutImports(after).join("\n")
    && onlyAddsImports(before, after);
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
  const tokensOf = (lines: string[]) => withoutImports(lines).join("\n").match(/\w+|[^\s\w"'`,;]/g) ?? [];
  function areAlike(before: string[], after: string[]): boolean {
    const [from, to] = [tokensOf(before), tokensOf(after)];
    return from.length === to.length
      && from.every((token, at) => token === to[at] || isRenamed(token.toLowerCase(), to[at].toLowerCase()));
  }
  const edits = changes.filter((it) => it.inTests && !(settingsMayDiffer && isSetting(it)));
  if (edits.some(({ before, role }) => !before && role === "setting")) return false;
  const arrivals = edits.filter(({ before }) => !before).map((it) => testLines(it)[1]);
  return edits.filter(({ before }) => before).every((change) => {
    const [before, after] = testLines(change);
    const versions = change.after ? [after, withoutNewTests(after, before)] : arrivals;
    return !!change.before!.text && versions.some((lines) => areAlike(before, lines));
  });
}

/** Whether putting the tests back could help. It would undo work that is only to the runner's settings. */
export const isWorthRestoring = (changes: readonly ClassifiedChange[]): boolean =>
  changes.some((it) => it.inTests && !isSetting(it) && !onlyAdds(it))
  || (changes.some(isSetting) && changes.some((it) => !it.inTests && SOURCE.test(it.path)));
