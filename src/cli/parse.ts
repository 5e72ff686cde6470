// From a command's arguments to its input.
import { csvParseRows } from "d3-dsv";
import type { Shape } from "../../gen/runtime.ts";
import { GoalError } from "../system/errors.ts";
import { kebabCase } from "../system/text.ts";
import type { AnyCommand } from "./commands/command.ts";
import { flagsOf, GLOBAL_FLAGS } from "./flags.ts";

interface Sorted {
  /** The known flags, in order. */
  flags: [name: string, value: string][];
  words: string[];
  /** Unknown flags, and a last flag that lacks its value. */
  strays: string[];
}

/** As in the Go implementation, whatever follows a flag is its value, even if it looks like another flag. */
function sortArguments(args: readonly string[], shapes: ReadonlyMap<string, Shape>): Sorted {
  const sorted: Sorted = { flags: [], words: [], strays: [] };
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] === "-h" ? "--help" : args[index];
    if (arg === "--") return { ...sorted, words: [...sorted.words, ...args.slice(index + 1)] };
    const [, name, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    const shape = shapes.get(name);
    const value = shape && (attached ?? (shape.type === "boolean" ? "true" : args[++index]));
    if (value !== undefined) sorted.flags.push([name, value]);
    else if (/^--?[a-z]/i.test(arg)) sorted.strays.push(name ? `--${name}` : arg);
    else sorted.words.push(arg);
  }
  return sorted;
}

function splitCsv(row: string): string[] {
  if (row.split("\"").length % 2 === 1) return csvParseRows(row).flat();
  throw new GoalError(
    "usage",
    `The list ${row} has an unclosed quote`,
    "Quote a value that holds a comma as in CSV",
  );
}

function valueOf(given: string[], shape: Shape, isCsv: boolean): unknown {
  if (shape.type === "array") return isCsv ? given.flatMap(splitCsv) : given;
  const last = given[given.length - 1];
  return shape.type === "boolean" ? last.replace(/^[1t]$/i, "true").replace(/^[0f]$/i, "false") : last;
}

/** Collects flags and arguments by input key, global flags included. Types are for the schema to check. */
export async function parseArguments(
  name: string,
  command: AnyCommand,
  args: readonly string[],
): Promise<Record<string, unknown>> {
  const flags = [...flagsOf(command), ...Object.entries(GLOBAL_FLAGS)];
  const shapes = new Map(flags.map(([key, shape]) => [kebabCase(key), shape]));
  const { flags: given, words, strays } = sortArguments(args, shapes);
  const argument = command.argument && command.input.shape.properties![command.argument];
  const mostWords = !argument ? 0 : argument.type === "array" ? Infinity : 1;
  if (strays.length > 0 || words.length > mostWords) {
    const { refuseArguments } = await import("./refuse.ts");
    await refuseArguments(name, strays.length > 0 ? strays : ["--", ...words], [...shapes.keys()], mostWords);
  }

  const input: Record<string, unknown> = {};
  for (const [key, shape] of flags) {
    const flag = kebabCase(key);
    const values = given.filter(([it]) => it === flag).map(([, value]) => value);
    if (values.length > 0) input[key] = valueOf(values, shape, !!command.csv?.includes(key));
  }
  if (words.length > 0) input[command.argument!] = valueOf(words, argument as Shape, false);
  return input;
}
