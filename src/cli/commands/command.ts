// What a command is, and running one for any front end.
import type { Contract } from "../../../gen/runtime.ts";
import type { GoalReference } from "../../../gen/types.ts";
import type { GoalSelector } from "../../backlog/select.ts";
import { type Context, withContext } from "../../record/context.ts";
import { GoalError, THE_COMMAND, THE_GOAL } from "../../system/errors.ts";
import { validated } from "../../system/formats/validate.ts";
import type { Screen, Tty } from "../../system/screen.ts";
import { mapStrings, shellWord } from "../../system/text.ts";
import { Workspace } from "../../system/workspace.ts";

/** A command, as data. Flags, help, completion, MCP tools and the reference page all derive from it. */
export interface Command<Input = never, Output = unknown> {
  summary: string;
  /** More for `--help` and the reference. */
  details?: string;
  input: Contract<Input>;
  /** The schemas that its JSON output can have, by name under `schemas/`. */
  outputs: string[];
  /** The input that is given without a flag. */
  argument?: keyof Input & string;
  /** List inputs whose flag also takes comma-separated values. */
  csv?: (keyof Input & string)[];
  /** `exec` runs commands that a record or the caller supplies. */
  effect: "read" | "write" | "exec";
  /** The command writes nothing at all, so `.goal/` is not moved into the home first. */
  leavesAllAsItIs?: true;
  /** Arguments that follow the command's name. */
  examples: string[];
  /** Absent for a front end, such as a hook, which `src/frontends/` runs. The table only describes those. */
  run?(input: Input, context: Context): Output | Promise<Output>;
  /** The view for a terminal. Its strings have been made printable. */
  text?(output: Output, screen: Screen, input: Input, ws: Workspace): string | Promise<string>;
  /** Takes the place of `text` on a terminal, for a command that pages or asks. */
  onTerminal?(output: Output, input: Input, terminal: Tty, ws: Workspace): Promise<void>;
  /** Whether the input asks for the text view, even in a pipe. */
  wantsText?(input: Input): boolean;
  /** In place of `text`, a document that is printed as it is, even in a pipe, unless `--json` is given. */
  document?(output: Output, input: Input): string | undefined | Promise<string | undefined>;
  /** A shorter output for a pipe or a tool call, unless `--json` asks for all. Such a command prints JSON on one line. */
  shorten?(output: Output): Output;
  /** How long to wait before running it again, if the input asks to keep watching. */
  repeatSeconds?(input: Input): number | undefined;
  /** Makes an output that was printed count as a failure too. */
  failure?(output: Output, input: Input): GoalError | undefined;
}

/** A command whose types a front end need not know. */
export type AnyCommand = Command<Record<string, unknown>>;

export function defineCommand<Input, Output>(command: Command<Input, Output>): AnyCommand {
  return command as unknown as AnyCommand;
}

/** Validates what a front end collected. `spell` gives an input's name as its caller knows it. */
export function checkInput(
  command: AnyCommand,
  raw: unknown,
  origin: { hint: string; spell(key: string): string },
): Record<string, unknown> {
  mapStrings(raw, (text) => {
    if (text.isWellFormed()) return text;
    throw new GoalError("invalid-input", "The input holds half of a surrogate pair", "Send valid Unicode");
  });
  return validated(command.input, raw, {
    code: "usage",
    hint: origin.hint,
    locate: ([key]) => key ? origin.spell(key) : "The input",
    leniency: { stringScalars: true, keepZero: true },
  });
}

/** A text view that says what was done, such as "Paused". */
export function confirmation(verb: string): (reference: GoalReference) => string {
  return ({ goalID }) => `${verb} ${goalID}`;
}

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
