// What a check's text suggests about it. These are guesses from its words: only the shell knows its grammar.
import { shellWord } from "../../system/text.ts";

const DATA = /<<-?\s*["']?(\w+)[^]*?\n\s*\1$|'[^']*'|"(?:[^"\\]|\\.)*"|(?<!\S)#.*|\$\([^()]*\)|\\./gm;
const JOINT = /&&|[|;&\n()]+/;
/** Commands that prepare, print or tidy, and whose status says nothing of the work. */
const CHORE =
  /^(?:true|:|echo|printf|exit|rm|kill|sleep|cd|cat|touch|mkdir|export|set|trap|date|yes|seq|env$|head|tr|cp|mv|ln|chmod|wait$)(?: |$)/;
/** What would replace the status of the command before it. */
const MASK =
  /(?<![&>])&\s*$|(?<!\|)\| *(?:tail|head|tee|cat|sort|uniq|wc|less|more|tr|cut|column|fold|ts|true|sed(?!.*[qQ] ?\d))(?= |$)|(?:\|\||;) *(?:true|:|echo|printf|exit 0|kill|rm)(?= |$)/gm;
const TEST_RUNNER = /\b(?:tests?|jest|vitest|mocha|pytest|unittest|tape?)\b/;
/** Programs that only look at files. With `-f`, their own patterns or program are in a file, which is then a test. */
const READER =
  /^(?:! )?(?:(?:test|\[|ls|wc|cd|head|tail|cat|exit|true|echo)|(?:[ef]?grep|git grep|rg|jq)(?!.* -(?:\w*f|-[\w-]*file)\b))(?: |$)/;
const LINTER =
  /^(?:(?:npx|uvx?|poetry|python3? -m|pnpm|yarn|npm|deno|cargo|go|make)(?: run| exec| task)? )?(?:\S*\/)?(?:eslint|prettier|biome|tsc|ruff|black|flake8|pylint|mypy|pyright|gofmt|shellcheck|clippy|vet|fmt|format|lint|type-?check)(?:[: ]|$)/;

/** The check without its quoted text, comments, here-documents and the `&` of redirections. */
const outline = (command: string): string =>
  command.replace(DATA, (data) => data[0] === "#" ? "" : "_").replace(/>&|&>/g, ">");

const stepsIn = (text: string): string[] =>
  text.split(JOINT).map((step) => step.trim().replace(/^(?:\w+=\S* *)+/, "")).filter(Boolean);

/** The part of a check, such as a final `tail` or `true`, that would hide a failure from its exit status. */
export function maskedBy(command: string): string | undefined {
  if (/\$\?|PIPESTATUS/.test(command)) return undefined;
  const inner = /^(?:ba|z|da)?sh -c (["'])([^]*)\1$/.exec(command)?.[2];
  const text = outline(inner ?? command).trim();
  const stopsItself = /\bexit (?!0)|\bset -\w*e/.test(text);
  for (const { 0: mask, index } of text.matchAll(MASK)) {
    const isPipe = /^\|(?!\|)/.test(mask);
    if (isPipe ? command.includes("pipefail") : mask[0] === ";" && stopsItself) continue;
    const [before, after] = [text.slice(0, index).split("\n").at(-1)!, text.slice(index + mask.length)];
    const steps = stepsIn(mask[0] === ";" ? before : before.split(";").at(-1)!).filter((it) =>
      !CHORE.test(it)
    );
    const hidesTests = steps.some((step) => TEST_RUNNER.test(step.replace(/^test /, "")));
    const isLast = !/[|;&\n]/.test(after);
    const isJudgedLater = mask[0] === ";" || (isPipe ? /^[^;&\n]*[|>]/ : /^[^;\n]*&&/).test(after);
    if (isLast ? steps.length > 0 && (hidesTests || !/kill|rm/.test(mask)) : hidesTests && !isJudgedLater) {
      return mask.trim();
    }
  }
}

/** The check as it must be stored to run in `folder`, since all checks start at the workspace's root. */
export function inFolder(folder: string, command: string): string {
  if (folder === ".") return command;
  const isOneChain = !/\|\||[;\n]|(?<!&)&(?!&)/.test(outline(command));
  const cd = `cd ${shellWord(folder.startsWith("-") ? `./${folder}` : folder)}`;
  return isOneChain ? `${cd} && ${command}` : `${cd} || exit; ${command}`;
}

export const foldersEntered = (command: string): string[] =>
  [...command.matchAll(/(?:^|[;&|(])\s*cd +(?:(["'])(.+?)\1|([^\s;&|)]+))/gm)].map((it) => it[2] ?? it[3]);

/**
 * What judges the work under this check. For most, the `tests` do. A linter reads tests as it reads any other code,
 * so only its `settings` judge. Under a check that merely looks at files, `nothing` does.
 */
export function judgedBy(command: string): "tests" | "settings" | "nothing" {
  const runners = stepsIn(outline(command)).filter((step) => !READER.test(step));
  if (/\$\(|`/.test(command) || runners.some((step) => !LINTER.test(step))) return "tests";
  return runners.length > 0 ? "settings" : "nothing";
}

/** Whether the check might pass on purpose when a command in it fails, as with `!`, `if` or a pipe. */
export function mayExpectFailure(command: string): boolean {
  return /(?:^|\s)(?:!|if)\s|\||\$\?/.test(command);
}

/** Whether some word of `text` names the file, by its path, the end of its path or as a Python module. */
export function namesFile(text: string, path: string): boolean {
  const stem = path.replace(/\.(?:py|rs)$/, "");
  return text.split(/[\s"'`;&|()<>=,]+|::/).some((typed) => {
    const word = typed.replace(/^(?:\.\.?\/)+/, "");
    const endsWith = (whole: string, end: string) => `/${whole}`.endsWith(`/${end}`);
    const module = word.replace(/\.[A-Z].*/, "").replaceAll(".", "/");
    return word !== ""
      && (endsWith(path, word) || word.endsWith(`/${path}`) || (stem !== path && endsWith(stem, module)));
  });
}
