// Running one command, for any front end.
import type { GoalSelector } from "../../backlog/select.ts";
import { withContext } from "../../record/context.ts";
import { GoalError, THE_COMMAND, THE_GOAL } from "../../system/errors.ts";
import { shellWord } from "../../system/text.ts";
import { Workspace } from "../../system/workspace.ts";
import type { AnyCommand } from "./command.ts";

/** The failure to report for anything that was thrown. */
export function explain(error: unknown, ws?: Workspace): GoalError {
  try {
    if (ws || error instanceof GoalError) return ws?.failure(error) ?? error as GoalError;
  } catch { /* Not an expected failure. */ }
  const message = String(error instanceof Error ? error.message : error).replace(
    /(file:\/\/)?\/[^\s'"]*\//g,
    "",
  );
  return new GoalError(
    "internal",
    `Unexpected error: ${message}`,
    "This is a bug in goal. Check the record with `goal doctor`",
  );
}

/** The arguments that name a goal, as far as a command's input and output tell. */
function goalWords({ goal, goalDir, goalsRoot }: GoalSelector, output: unknown): string {
  if (goalDir) return `--goal-dir ${shellWord(goalDir)}`;
  return `${Object(output).goalID ?? goal ?? "GOAL"}${
    goalsRoot ? ` --goals-root ${shellWord(goalsRoot)}` : ""
  }`;
}

/** A command may give both an output and a failure, as `verify` does. */
export async function execute(
  name: string,
  command: AnyCommand,
  input: Record<string, unknown>,
  ws: Workspace,
): Promise<{ output?: unknown; failure?: GoalError }> {
  const named = (failure?: GoalError, output?: unknown) =>
    failure?.naming(THE_COMMAND, name).naming(THE_GOAL, goalWords(input, output));
  try {
    const output = await withContext(ws, (context) => command.run!(input, context), {
      fold: !command.leavesAllAsItIs,
    });
    return { output, failure: named(command.failure?.(output, input), output) };
  } catch (error) {
    return { failure: named(explain(error, ws)) };
  }
}
