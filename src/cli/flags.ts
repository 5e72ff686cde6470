import type { Shape } from "../../gen/runtime.ts";
import type { AnyCommand } from "./commands/command.ts";
import { isGroup } from "./commands/table.ts";

/** The flags that every command takes, before or after its name. */
export const GLOBAL_FLAGS: Record<string, Shape & { description: string }> = {
  workspaceRoot: { type: "string", description: "The workspace. Default: the enclosing git work tree." },
  json: { type: "boolean", description: "Print JSON, as in a pipe. A failure is one JSON object on stderr." },
  text: { type: "boolean", description: "Print text, as on a terminal." },
  help: { type: "boolean", description: "Show help." },
};

/** A command's own flags, by input key. */
export function flagsOf(command: AnyCommand): [key: string, shape: Shape][] {
  return Object.entries(command.input.shape.properties!).filter(([key]) => key !== command.argument);
}

/** Splits the command's name, which may be two words, from everything else. */
export function splitName(args: readonly string[]): { words: string[]; rest: string[] } {
  const words: string[] = [];
  const rest: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index];
    const wantsWord = words.length === 0 || (words.length === 1 && isGroup(words[0]));
    if (wantsWord && !arg.startsWith("-")) words.push(arg);
    else if (wantsWord && arg === "--workspace-root") rest.push(...args.slice(index, ++index + 1));
    else rest.push(arg);
  }
  return { words, rest };
}
