// Reads source text as statements and blocks, by its brackets and indentation. No language is parsed.

export interface Line {
  /** As it is in the file, without the line feed. */
  text: string;
  /** Without comments and the space around. Empty for a line that does nothing. */
  code: string;
  indent: number;
  /** The brackets that it opens, less those that it closes. A string of several lines counts as one. */
  opens: number;
}

const STRING = /"""[^]*?"""|'''[^]*?'''|`(?:\\[^]|[^\\`])*`|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'/;
const SLASHES = /(?<![:\\])\/\/.*|(?<![^\s(,;{])\/\*[^]*?\*\//;
const HASH = /(?<!\S)#.*/;
const COMMENTS: [path: RegExp, comment: RegExp][] = [
  [/\.pyi?$/, /(?<!\S)#.*|(?<=(?:(?<![^])|[^\s(,[{=+\\]\s*\n)\s*)r?(?:"""[^]*?"""|'''[^]*?''')/],
  [
    /\.(?:[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|cs|[ch](?:pp|xx)?|cc|mm?|php|dart|zig|s?css|less|jsonc|proto|gradle)$/,
    SLASHES,
  ],
  [/\.(?:sql|lua|hs|elm)$/, /--.*/],
  [/\.(?:html?|xml|svg|vue|svelte)$/, /<!--[^]*?-->|(?<!\S)\/\/.*/],
  [
    /\.(?:sh|bash|zsh|rb|p[lm]|r|exs?|ya?ml|toml|cfg|ini|conf|mk|cmake|tf|nix)$|(?:^|\/)(?:\.?[^./]+|CMakeLists\.txt)$/i,
    HASH,
  ],
];

export function linesOf(path: string, text: string): Line[] {
  const comment = COMMENTS.find(([pattern]) => pattern.test(path))?.[1] ?? /(?!)/;
  const token = new RegExp(`(${comment.source})|${STRING.source}`, "g");
  const breaks = (found: string) => found.replace(/[^\n]/g, "");
  const code = text.replace(token, (found, isComment) => isComment ? breaks(found) : found).split("\n");
  const brackets = text.replace(token, (found, isComment) => isComment ? breaks(found) : `(${breaks(found)})`)
    .split("\n");
  return text.split("\n").map((text, index) => ({
    text,
    code: code[index].trim(),
    indent: /^[ \t]*/.exec(text)![0].length,
    opens: brackets[index].replace(/[^([{]/g, "").length - brackets[index].replace(/[^)\]}]/g, "").length,
  }));
}

/** Lines from `start` up to `end`, which is not included. They count from 0. */
export interface Span {
  start: number;
  end: number;
}

export const within = (lines: readonly Line[], { start, end }: Span): Line[] => lines.slice(start, end);
export const opened = (lines: readonly Line[]): number => lines.reduce((sum, { opens }) => sum + opens, 0);

/** How many brackets are open after each of the lines. */
export function depthsOf(lines: readonly Line[]): number[] {
  let depth = 0;
  return lines.map(({ opens }) => depth += opens);
}

/** The start of a line that goes on with the statement above it. */
const GOES_ON =
  /^(?:[)\]}{.?&|]|(?:else|elif|elsif|except|catch|finally|rescue|ensure|end|fi|done|esac|then|do)\b)/;
/** A line that belongs to the statement below it. */
const LEADS_IN = /^(?:@[\w.]+(?:\(.*)?|#\[.*|template\b.*)$|\\$/;

/** The whole statements in a span. Lines that close or go on with one that began above it are in none. */
export function statementsIn(lines: readonly Line[], { start, end }: Span): Span[] {
  const statements: Span[] = [];
  let [depth, leadsIn] = [0, false];
  let head: Line | undefined;
  for (let at = start; at < end; at++) {
    const line = lines[at];
    if (line.code) {
      const goesOn = head && (depth > 0 || leadsIn || line.indent > head.indent
        || (line.indent === head.indent && GOES_ON.test(line.code)));
      if (depth <= 0) leadsIn = LEADS_IN.test(line.code);
      if (goesOn && depth + line.opens >= 0) statements.at(-1)!.end = at + 1;
      else {
        head = line.opens < 0 || /^[)\]}]/.test(line.code) ? undefined : line;
        depth = 0;
        if (head) statements.push({ start: at, end: at + 1 });
      }
    }
    depth += line.opens;
  }
  return statements;
}

/** The statements one level inside a statement: in its body, or in each of its branches. */
export function statementsInside(lines: readonly Line[], { start, end }: Span): Span[] {
  const { indent } = lines[start];
  const bodies: Span[] = [];
  for (let at = start + 1; at < end; at++) {
    if (!lines[at].code || lines[at].indent <= indent) continue;
    const last = bodies.at(-1);
    if (last && within(lines, { start: last.end, end: at }).every(({ code }) => !code)) last.end = at + 1;
    else bodies.push({ start: at, end: at + 1 });
  }
  // What lies between round brackets is a list of parameters or a long expression, of which no part can be left out.
  const isBody = ({ start: first }: Span) => {
    const above = within(lines, { start, end: first }).findLast(({ code }) => code)!.code;
    return !/[(,=+&|?`"']$/.test(above);
  };
  return bodies.filter(isBody).flatMap((body) => statementsIn(lines, body));
}

/** What must stand in for the statements of a body, in the languages that allow no empty one. */
export function fillerFor(path: string, lines: readonly Line[], { start, end }: Span): string[] {
  const above = lines.slice(0, start).findLast(({ code }) => code);
  const below = lines.slice(end).find(({ code }) => code);
  const first = within(lines, { start, end }).find(({ code }) => code);
  if (!above || !first || above.indent >= first.indent || (below && below.indent >= first.indent)) return [];
  const filler = path.endsWith(".py") ? above.code.endsWith(":") && "pass" : /\.(?:ba)?sh$/.test(path) && ":";
  return filler ? [first.text.slice(0, first.indent) + filler] : [];
}

/** Go does not compile a file with an import that nothing uses. */
export function withoutUnusedImports(path: string, text: string): string {
  if (!path.endsWith(".go")) return text;
  const code = linesOf(path, text).map((line) => line.code).join("\n");
  return text.replace(
    /^(?:import |\t)(?:(?!return )([a-z]\w*) )?"(?:[\w./-]+\/)?(?!v\d)([a-z]\w*)"\r?\n/gm,
    (line, alias, name) => code.includes(`${alias ?? name}.`) ? line : "",
  );
}

const IMPORT =
  /^(?:import\s+(?!["'])|from \S+ import |use \w|using \w|#include\b|(?:const|var|let) [^=]+= require\([^)]*\)[.\w]*;?$)/;

const GO_IMPORT = /^(?:import )?(?:(?!return )[a-z]\w* )?"[\w./-]+"$|^(?:import \(|\))$/;

/** Whether a line does no more than make a name known. */
export function isImport(path: string, { code }: Line): boolean {
  return IMPORT.test(code) || (path.endsWith(".go") && GO_IMPORT.test(code));
}
