// What an agent is told when its work is sent back from landing.
import type { LedgerItem, Setback } from "../../../gen/types.ts";
import { fenced, listSome, sortedSet } from "../../system/text.ts";
import type { LeftOut } from "./worktree.ts";

export function leftOutSetback({ nested, exposed }: LeftOut): Setback | undefined {
  if (nested.length > 0) {
    return {
      message: `Changes inside a nested git repository cannot land: ${listSome(nested)}`,
      detail: "Make its files part of this project by removing its `.git`, or undo the changes there.",
    };
  }
  return exposed.length === 0 ? undefined : {
    message: `Git no longer ignores ${listSome(exposed)}, which must not be committed`,
    detail: "Put back the lines of `.gitignore` that cover them.",
  };
}

export function conflictSetback(files: readonly string[], target: string): Setback {
  return {
    message: `Merging ${target} left conflicts in ${listSome(files)}`,
    detail:
      `Other work has landed on ${target}. Edit these files so that both its changes and yours hold, and `
      + "remove the conflict markers. Where there are none, one side deleted the file or it is not text. "
      + `Do not use git to merge or commit.\n\n${fenced(files.join("\n"))}`,
  };
}

/** The gate's refusal, with what the agent cannot know: that `merged` has just been merged, and the other checks. */
export function explained(
  { message, detail }: Setback,
  guards: readonly LedgerItem[],
  merged?: string,
): Setback {
  const commands = fenced(sortedSet(guards.map(({ verify }) => verify)).join("\n"));
  const others = `\n\nOther goals have landed, and their checks must pass too:\n\n${commands}`;
  return {
    message: merged ? `${message}, after merging ${merged}` : message,
    detail: `${detail ?? ""}${guards.length > 0 ? others : ""}`,
  };
}
