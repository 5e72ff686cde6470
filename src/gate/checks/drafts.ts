// What is wrong with a check can be told before it is added. That matters, since an item can never be corrected.
import type { ItemDraft } from "../../../gen/types.ts";
import { refuseAll } from "../../system/errors.ts";
import { clip, oneLine } from "../../system/text.ts";
import { maskedBy } from "./check-text.ts";
import { syntaxProblem } from "./shell.ts";

/** Words alone, which start with no keyword, always parse. That spares a large import a process for each check. */
const PLAIN =
  /^(?!(?:if|then|el(?:se|if)|fi|do|done|case|esac|while|until|for|in|function|select)\b)[\w./][\w ./:=@,+*-]*$/;

function faultOf(command: string): string | undefined {
  const syntax = !command.split(" && ").every((step) => PLAIN.test(step)) && syntaxProblem(command);
  if (syntax) return `is not valid shell: ${syntax}`;
  const mask = maskedBy(command);
  return mask && `cannot fail: \`${mask}\` hides the status of what comes before it`;
}

/** The checks that the shell cannot parse, or whose status is masked. It runs none of them. */
export function draftProblems(commands: readonly string[]): { index: number; problem: string }[] {
  const faults = new Map([...new Set(commands)].map((command) => [command, faultOf(command)]));
  return commands.flatMap((command, index) => {
    const fault = faults.get(command);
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
      : "Correct its quoting",
  );
}
