// The only file that knows Stricli.
import {
  buildApplication,
  buildCommand,
  buildRouteMap,
  type Command,
  type CommandContext,
  type RouteMap,
  run,
  text_en,
} from "@stricli/core";
import { csvParseRows } from "d3-dsv";
import type { Shape } from "../../../gen/runtime.ts";
import type { AnyCommand } from "../../commands/command.ts";
import { GoalError } from "../../model/base/errors.ts";
import { kebabCase } from "../../model/base/text.ts";
import { flagsOf, GLOBAL_FLAGS } from "./flags.ts";

/** Runs Stricli, and turns what it would print into a failure. */
async function scan(
  target: RouteMap<CommandContext> | Command<CommandContext>,
  args: readonly string[],
  hint: string,
): Promise<void> {
  let complaint = "";
  const sink = { write: (text: string) => void (complaint += text) };
  const app = buildApplication(
    // Stricli takes a command or a route map, but its overloads accept no union of the two.
    target as Command<CommandContext>,
    {
      name: "goal",
      scanner: { caseStyle: "original", allowArgumentEscapeSequence: true },
      localization: {
        text: {
          ...text_en,
          noCommandRegisteredForInput: ({ input, corrections }) =>
            `There is no command "${input}"${
              corrections.length > 0 ? `. Did you mean ${corrections.join(" or ")}?` : ""
            }`,
        },
      },
    },
    {},
  );
  await run(app, args, { process: { stdout: sink, stderr: sink } });
  if (complaint) {
    throw new GoalError(
      "usage",
      complaint.trim().replace("No flag registered for", "There is no flag"),
      hint,
    );
  }
}

/** Refuses `word` as a command, suggesting the nearest of `names`. */
export async function refuseCommand(word: string, names: readonly string[]): Promise<never> {
  const stub = buildCommand({ func() {}, parameters: {}, docs: { brief: "" } });
  const routes = Object.fromEntries(names.map((name) => [name, stub]));
  const hint = word.startsWith("ledger ")
    ? "Items can be added and listed. To correct or drop one, use `goal supersede`"
    : "Run `goal --help --all` to see the commands";
  await scan(buildRouteMap({ routes, docs: { brief: "" } }), [word], hint);
  throw new GoalError("usage", `There is no command "${word}"`, hint);
}

/**
 * Stricli would take a value such as `--help` for a flag, and refuses empty and multi-line ones after `=`.
 * So each value is set aside, and Stricli sees only its position.
 */
function setValuesAside(
  args: readonly string[],
  shapes: ReadonlyMap<string, Shape>,
): { masked: string[]; values: string[] } {
  const masked: string[] = [];
  const values: string[] = [];
  for (let index = 0; index < args.length; index++) {
    if (args[index] === "--") return { masked: [...masked, ...args.slice(index)], values };
    const [, name, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(args[index] === "-h" ? "--help" : args[index])
      ?? [];
    const shape = shapes.get(name);
    const value = shape && (attached ?? (shape.type === "boolean" ? "true" : args[++index]));
    masked.push(
      name === undefined
        ? args[index]
        : value === undefined
        ? `--${name}`
        : `--${name}=${values.push(value) - 1}`,
    );
  }
  return { masked, values };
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
  const { masked, values } = setValuesAside(
    args,
    new Map(flags.map(([key, shape]) => [kebabCase(key), shape])),
  );
  const parse = (position: string) => values[Number(position)];
  const argument = command.argument && command.input.shape.properties![command.argument];
  let scanned = { found: {} as Record<string, string[] | undefined>, words: [] as string[] };
  const target = buildCommand<Record<string, string[] | undefined>, string[]>({
    func: (found, ...words) => void (scanned = { found, words }),
    parameters: {
      flags: Object.fromEntries(flags.map(([key]) => [
        kebabCase(key),
        { kind: "parsed", parse, variadic: true, optional: true, brief: "" } as const,
      ])),
      positional: {
        kind: "array",
        parameter: { parse: String, brief: "" },
        maximum: !argument ? 0 : argument.type === "array" ? undefined : 1,
      },
    },
    docs: { brief: "" },
  });
  await scan(target, masked, `Run \`goal ${name} --help\``);

  const input: Record<string, unknown> = {};
  for (const [key, shape] of flags) {
    const given = scanned.found[kebabCase(key)];
    if (given) input[key] = valueOf(given, shape, !!command.csv?.includes(key));
  }
  if (scanned.words.length > 0) input[command.argument!] = valueOf(scanned.words, argument as Shape, false);
  return input;
}
