// What a check's text says about it.
import { shellWord } from "../../system/text.ts";
import { type ShellCommand, stepsOf } from "./shell.ts";

const ALWAYS_PASSES = /^(?:true|:|echo|printf|exit 0$)(?: |$)/;
/** Commands that prepare, print or tidy, and whose status says nothing of the work. */
const CHORE =
  /^(?:true|:|echo|printf|exit 0$|rm|kill|sleep|cd|cat|touch|mkdir|export|set|trap|date|yes|seq|env|head|tr|cp|mv|ln|chmod|wait$)(?: |$)/;
const FILTER =
  /^(?:tail|head|tee|cat|sort|uniq|wc|less|more|tr|cut|column|fold|ts|true|sed(?!.*[qQ] ?\d))(?: |$)/;
const TEST_RUNNER = /\b(?:tests?|jest|vitest|mocha|pytest|unittest|tape?)\b/;
const READER = /^(?:! )?(?:test|\[|[ef]?grep|git grep|rg|ls|wc|cd|head|tail|cat|jq|exit|true|echo)(?: |$)/;
const LINTER =
  /^(?:(?:npx|uvx?|poetry|python3? -m|pnpm|yarn|npm|deno|cargo|go|make)(?: run| exec| task)? )?(?:\S*\/)?(?:eslint|prettier|biome|tsc|ruff|black|flake8|pylint|mypy|pyright|gofmt|shellcheck|clippy|vet|fmt|format|lint|type-?check)(?:[: ]|$)/;

const line = ({ words }: ShellCommand): string => words.join(" ");

/** The steps that end with `steps[last]` and are joined to it by one of `joins`. */
function chain(steps: readonly ShellCommand[], last: number, joins: readonly string[]): ShellCommand[] {
  let first = last;
  while (first > 0 && joins.includes(steps[first - 1].then)) first--;
  return steps.slice(first, last + 1);
}

/** The part of a check, such as a final `tail` or `true`, that would hide a failure from its exit status. */
export function maskedBy(command: string): string | undefined {
  // What follows a subshell follows its last command.
  const steps = stepsOf(command).flatMap((step, index, all) => {
    if (step.words.length === 0 && all[index - 1]?.then === ")") return [];
    return step.then === ")" && all[index + 1]?.words.length === 0
      ? [{ ...all[index + 1], words: step.words }]
      : [step];
  });
  const [last, previous] = [steps.at(-1), steps.at(-2)];
  if (!last || /\$\?|PIPESTATUS/.test(command)) return undefined;
  const judges = (some: readonly ShellCommand[]) => some.some((step) => !CHORE.test(line(step)));
  if (last.then === "&") return "&";
  for (const [index, step] of steps.entries()) {
    const before = chain(steps, index, ["|", "&&"]).slice(0, -1);
    const piped = chain(steps, index, ["|"]).slice(0, -1);
    const matters = (some: readonly ShellCommand[]) =>
      step === last ? judges(some) : some.some((it) => TEST_RUNNER.test(line(it).replace(/^test /, "")));
    if (step.then !== "|" && FILTER.test(line(step)) && !command.includes("pipefail") && matters(piped)) {
      if (step === last || !/>/.test(command)) return `| ${step.words[0]}`;
    }
    const isFallback = steps[index - 1]?.then === "||" && before.length === 0 && step.then !== "&&"
      && step.within.length <= steps[index - 1].within.length;
    if (isFallback && ALWAYS_PASSES.test(line(step)) && matters(chain(steps, index - 1, ["|", "&&"]))) {
      return `|| ${step.words[0] === "exit" ? "exit 0" : step.words[0]}`;
    }
  }
  const stopsItself = /\bexit (?!0)|\bset -\w*e/.test(command);
  if (previous?.then === ";" && last.within.length === 0 && CHORE.test(line(last)) && !stopsItself) {
    const earlier = chain(steps, steps.length - 1, [";", "&&", "|"]);
    const isMasked = ALWAYS_PASSES.test(line(last))
      ? judges(earlier)
      : earlier.some((step) => !CHORE.test(line(step)) && TEST_RUNNER.test(line(step)));
    if (isMasked) return `; ${line(last).slice(0, 20)}`;
  }
  const inner = /^(?:ba|z|da)?sh$/.test(last.words[0]) && last.words[1] === "-c" && last.words[2];
  return inner ? maskedBy(inner) : undefined;
}

/**
 * The script to run for a check: one of several lines stops at the first that fails. `set -e` would not do, as it
 * overlooks lines such as `! grep x file` and `a && b`.
 */
export function scriptOf(command: string): string {
  if (!command.includes("\n") || /\bset \+e/.test(command)) return command;
  const steps = stepsOf(command);
  const stops = steps.filter(({ then, within, end }, index) =>
    then === "\n" && within.every((construct) => construct === "then" || construct === "do")
    && steps[index + 1] && !command.slice(end, steps[index + 1].end).includes("$?")
    && !/^\s*\{/.test(command.slice(end))
  );
  return stops.reduceRight(
    (script, { end }) => `${script.slice(0, end)}(exit $?) || exit\n${script.slice(end)}`,
    command,
  );
}

/** The check as it must be stored to run in `folder`, since all checks start at the workspace's root. */
export function inFolder(folder: string, command: string): string {
  if (folder === ".") return command;
  const isOneChain = stepsOf(command).every(({ then }) => ["&&", "|", ""].includes(then));
  const cd = `cd ${shellWord(folder.startsWith("-") ? `./${folder}` : folder)}`;
  return isOneChain ? `${cd} && ${command}` : `${cd} || exit; ${command}`;
}

/**
 * What judges the work under this check. For most, the `tests` do. A linter reads tests as it reads any other code,
 * so only its `settings` judge. Under a check that merely looks at files, `nothing` does.
 */
export function judgedBy(command: string): "tests" | "settings" | "nothing" {
  const runners = stepsOf(command).map(line).filter((step) => step && !READER.test(step));
  if (/\$\(|`|grep.* -\w*f /.test(command) || runners.some((step) => !LINTER.test(step))) return "tests";
  return runners.length > 0 ? "settings" : "nothing";
}

/** Whether the check might pass on purpose when a command in it fails, as with `!`, `if` or a pipe. */
export function mayExpectFailure(command: string): boolean {
  return /(?:^|\s)(?:!|if)\s|\||\$\?|[;\n]/.test(command);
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

/** Variables that make a runner in the check say which tests it ran. */
export function reportingEnv(
  command: string,
  isGoModule: boolean,
  env: (name: string) => string | undefined,
): Record<string, string> {
  const isPlainGo =
    (/\bgo test\b/.test(command) || (isGoModule && /\b(?:make|just|task) test\b/.test(command)))
    && !/ test\b[^&;\n]*(?:\|(?!\|)|>(?!&))|\$\(|-json/.test(command);
  return isPlainGo ? { GOFLAGS: `${env("GOFLAGS") ?? ""} -v`.trim() } : {};
}
