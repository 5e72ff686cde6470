// Just enough of sh's grammar to see a check's commands, and what joins them.

export interface ShellCommand {
  /** Without their quotes. Keywords, assignments and redirections are left out. */
  words: string[];
  /** What follows it: `&&`, `||`, `|`, `;`, `&`, a newline, or nothing. */
  then: string;
  /** Where that ends in the text, after any here-document. */
  end: number;
  /** The constructs that it lies in, outermost first, such as `if`, `then`, `do` and `(`. */
  within: string[];
}

const OPERATOR = /&&|\|\||;;|[;|&\n()]/y;
const REDIRECTION = /\d*(?:<<-?|[<>]&|>>|>\||[<>])[ \t]*/y;
const BLANK = /(?:[ \t\r]|\\\n)+|#.*/y;
const OPENERS = ["if", "while", "until", "for", "case", "{"];
const CLOSERS = ["fi", "done", "esac", "}"];
const TURNS: Record<string, string> = { then: "then", else: "then", elif: "if", do: "do" };
const CLOSING: Record<string, string> = { "\"": "\"", "`": "`", "$(": ")", "${": "}", "(": ")" };

/** Where the quoted or substituted text that begins at `from` ends. */
function skip(text: string, from: number, inQuotes = false): number {
  if (text[from] === "\\") return from + 2;
  if (text[from] === "'" && !inQuotes) return text.indexOf("'", from + 1) + 1 || text.length;
  const opener = text[from] === "$" ? text.slice(from, from + 2) : text[from];
  if (!CLOSING[opener] || (inQuotes && opener === "(")) return from + 1;
  let at = from + opener.length;
  while (at < text.length && text[at] !== CLOSING[opener]) at = skip(text, at, opener === "\"");
  return at + 1;
}

function unquoted(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
    (_, a, b, c) => a ?? b?.replace(/\\(["\\$])/g, "$1") ?? c,
  );
}

export function stepsOf(text: string): ShellCommand[] {
  const steps: ShellCommand[] = [];
  const within: string[] = [];
  const documents: string[] = [];
  let [at, words, started] = [0, [] as string[], false];

  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = at;
    const [found] = pattern.exec(text) ?? [];
    at += found?.length ?? 0;
    return found;
  }
  function word(): string {
    const from = at;
    while (at < text.length && !/[\s;|&()<>]/.test(text[at])) at = skip(text, at);
    return text.slice(from, at === from ? ++at : at);
  }
  function close(then: string): void {
    for (const delimiter of then === "\n" ? documents.splice(0) : []) {
      while (at < text.length && take(/.*\n?/y)!.trim() !== delimiter);
    }
    if (started) steps.push({ words, then, end: at, within: [...within] });
    [words, started] = [[], false];
  }

  while (at < text.length) {
    if (take(BLANK)) continue;
    const redirection = take(REDIRECTION);
    const operator = redirection ? undefined : take(OPERATOR);
    if (redirection) {
      const target = unquoted(word());
      if (redirection.includes("<<")) documents.push(target);
    } else if (operator === "(") within.push("(");
    else if (operator === ")") {
      close(")");
      started = within.at(-1) === "(" && !!within.pop();
    } else if (operator) close(operator);
    else {
      const next = word();
      if (words.length > 0) words.push(unquoted(next));
      else if (OPENERS.includes(next)) within.push(next);
      else if (Object.hasOwn(TURNS, next)) within.splice(-1, 1, TURNS[next]);
      else if (CLOSERS.includes(next)) started = !!within.pop();
      else {
        started = true;
        if (!/^\w+=/.test(next)) words.push(unquoted(next));
      }
    }
  }
  close("");
  return steps;
}
