// From the words of a command line to a command and its input. The only file that knows the parser, which is the
// package form of Node's `util.parseArgs`. As in Go, whatever follows a flag is its value, even another flag.
import { parseArgs } from "@pkgjs/parseargs";
import { csvParseRows } from "d3-dsv";
import { closestMatch } from "leven";
import type * as util from "node:util";
import type { Shape } from "../../gen/runtime.ts";
import { GoalError } from "../system/errors.ts";
import { kebabCase } from "../system/text.ts";
import type { AnyCommand } from "./commands/command.ts";
import { COMMANDS, isGroup } from "./commands/table.ts";

export type Flag = [key: string, shape: Shape];

/** The flags that every command takes, before or after its name. */
export const GLOBAL_FLAGS: [key: string, shape: Shape & { description: string }][] = [
  ["workspaceRoot", {
    type: "string",
    placeholder: "DIR",
    description: "The workspace. Default: the enclosing git work tree.",
  }],
  ["json", {
    type: "boolean",
    description: "Print JSON, as in a pipe. A failure is one JSON object on stderr.",
  }],
  ["text", { type: "boolean", description: "Print text, as on a terminal." }],
  ["help", { type: "boolean", description: "Show help." }],
];

const SHORT_NAMES: Record<string, string> = { help: "h", version: "v" };

/** A command's own flags, by input key. */
export function flagsOf(command: AnyCommand): Flag[] {
  return Object.entries(command.input.shape.properties!).filter(([key]) => key !== command.argument);
}

function tokensOf(args: readonly string[], flags: readonly Flag[]) {
  const options = Object.fromEntries(flags.map(([key, { type }]) => [kebabCase(key), {
    type: type === "boolean" ? type : "string" as const,
    ...SHORT_NAMES[key] && { short: SHORT_NAMES[key] },
  }]));
  // The strict mode refuses `--json=false`, and a value that starts with a dash.
  return (parseArgs as typeof util.parseArgs)({ args: [...args], options, strict: false, tokens: true })
    .tokens;
}

function suggestion(typed: string, known: readonly string[]): string {
  const nearest = known.find((name) => name.startsWith(typed))
    ?? closestMatch(typed, known, { maxDistance: 2 });
  return nearest ? `. Did you mean \`${nearest}\`?` : "";
}

/** Splits the command's name, which may be two words or none, from everything else. */
export function splitName(args: readonly string[]): { name: string; rest: string[] } {
  const words = tokensOf(args, GLOBAL_FLAGS).filter((token) => token.kind === "positional");
  const name = words.slice(0, words[0] && isGroup(words[0].value) ? 2 : 1);
  return {
    name: name.map(({ value }) => value).join(" "),
    rest: args.filter((_, position) => !name.some(({ index }) => index === position)),
  };
}

export function noSuchCommand(name: string): GoalError {
  return new GoalError(
    "usage",
    `There is no command \`${name}\`${suggestion(name, [...COMMANDS.keys()])}`,
    name.startsWith("ledger ")
      ? "Items can be added and listed. To correct or drop one, use `goal supersede`"
      : "Run `goal --help --all` to see the commands",
  );
}

function splitCsv(row: string): string[] {
  if (row.split("\"").length % 2 === 1) return csvParseRows(row).flat();
  throw new GoalError(
    "usage",
    `The list ${row} has an unclosed quote`,
    "Quote a value that holds a comma as in CSV",
  );
}

/** Go's ways of spelling a boolean. Any other is left for the schema to refuse. */
function booleanOf(text = "true"): boolean | string {
  return /^(1|t|true)$/i.test(text) || (/^(0|f|false)$/i.test(text) ? false : text);
}

/** The flags of `goal NAME` by input key, global ones included, and its other arguments. The last repeat wins. */
export function parseFlags(
  name: string,
  args: readonly string[],
  own: readonly Flag[],
): { given: Record<string, unknown>; words: string[] } {
  const flags = [...own, ...GLOBAL_FLAGS];
  const given: Record<string, unknown> = {};
  const words: string[] = [];
  for (const token of tokensOf(args, flags)) {
    if (token.kind === "positional") words.push(token.value);
    if (token.kind !== "option") continue;
    const { rawName, value } = token;
    const [key, shape] = flags.find(([key]) => kebabCase(key) === token.name) ?? [];
    if (!key || !shape) {
      const known = flags.map(([key]) => `--${kebabCase(key)}`);
      throw misuse(
        name,
        `There is no flag ${rawName}${name ? "" : " without a command"}${suggestion(rawName, known)}`,
      );
    }
    if (shape.type === "boolean") given[key] = booleanOf(value);
    else if (value === undefined) throw misuse(name, `${rawName} needs a value`);
    else given[key] = shape.type === "array" ? [...given[key] as string[] ?? [], value] : value;
  }
  return { given, words };
}

function misuse(name: string, message: string): GoalError {
  return new GoalError("usage", message, `Run \`goal ${name && `${name} `}--help\``);
}

/** A command's input, with the global flags. Types are for the schema to check. */
export function parseArguments(
  name: string,
  command: AnyCommand,
  args: readonly string[],
): Record<string, unknown> {
  const { given, words } = parseFlags(name, args, flagsOf(command));
  for (const key of command.csv ?? []) given[key] &&= (given[key] as string[]).flatMap(splitCsv);
  const { argument, input } = command;
  if (argument && words.length > 0) {
    given[argument] = input.shape.properties![argument].type === "array" ? words.splice(0) : words.shift();
  }
  if (words.length === 0) return given;
  throw misuse(name, `Too many arguments: ${JSON.stringify(words[0])}. Quote a value that holds a space`);
}
