// What is wrong with a check can be told before it is added. That matters, since an item can never be corrected.
import type { ItemDraft } from "../../../gen/types.ts";
import { refuseAll } from "../../system/errors.ts";
import { clip, oneLine } from "../../system/text.ts";
import { maskedBy } from "./commands.ts";

/** Prints, for each argument, the first line of what `sh` finds wrong with it. */
const PARSE_EACH = `for check do problem=$(/bin/sh -n -c -- "$check" 2>&1); printf '%s\\0' "$problem"; done`;
const BATCH = 30;

function syntaxProblems(commands: readonly string[]): string[] {
  const problems: string[] = [];
  for (let at = 0; at < commands.length; at += BATCH) {
    const args = ["-c", PARSE_EACH, "sh", ...commands.slice(at, at + BATCH)];
    const { stdout } = new Deno.Command("/bin/sh", { args, stdin: "null" }).outputSync();
    problems.push(...new TextDecoder().decode(stdout).split("\0").slice(0, -1));
  }
  return problems.map((problem) => problem.split("\n")[0].replace(/^\/bin\/sh: /, "line "));
}

/** The checks that `sh` cannot parse, or whose status is masked. It runs none of them. */
export function draftProblems(commands: readonly string[]): { index: number; problem: string }[] {
  // Words alone, joined by && and starting with no keyword, always parse.
  const isPlain = (command: string) =>
    command.split(" && ").every((step) =>
      /^(?!(?:if|then|el(?:se|if)|fi|do|done|case|esac|while|until|for|in)\b)[\w./][\w ./:=@,+*-]*$/.test(
        step,
      )
    );
  const doubtful = [...new Set(commands)].filter((command) => !isPlain(command));
  const syntax = new Map(syntaxProblems(doubtful).map((cause, index) => [doubtful[index], cause]));
  return commands.flatMap((command, index) => {
    const mask = !syntax.get(command) && maskedBy(command);
    const fault = mask
      ? `cannot fail: \`${mask}\` hides the status of what comes before it`
      : syntax.get(command) && `is not valid sh: ${syntax.get(command)}`;
    return fault ? [{ index, problem: `The check \`${clip(oneLine(command), 60)}\` ${fault}` }] : [];
  });
}

export function requireSoundChecks(drafts: readonly ItemDraft[]): void {
  const problems = draftProblems(drafts.map(({ verify }) => verify)).map(({ problem }) => problem);
  refuseAll(
    "invalid-input",
    problems,
    problems[0]?.includes("` cannot fail: ")
      ? "Leave that part out, or join the commands with &&. goal shortens long output by itself"
      : "Correct its quoting. For bash syntax, use bash -c '...'",
  );
}
