// What help, the reference page and the shells' completion say, all drawn from the command table and the schemas.
import type { Shape } from "../../gen/runtime.ts";
import { schemas } from "../../gen/schemas.ts";
import { contextOf, limitedToRoot } from "../record/context.ts";
import type { Screen } from "../system/screen.ts";
import { type Observer, realSystem } from "../system/system.ts";
import { kebabCase } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";
import { flagsOf, GLOBAL_FLAGS, splitName } from "./command-line.ts";
import type { AnyCommand } from "./commands/command.ts";
import { COMMANDS, EVERYDAY, GROUPS, loadCommand } from "./commands/table.ts";

const INTRODUCTION =
  `goal keeps a record of what a piece of work must achieve, and calls it done only when the checks in that record pass.`;
const FIRST_STEPS = [
  `  goal init --title "Fix the parser" --item "Tests pass" --verify "npm test"`,
  "  goal finish",
];

async function commandHelp(name: string, screen: Screen): Promise<string> {
  const command = await loadCommand(name);
  const { usage, options, examples } = manual(name, command);
  return [
    `${screen.wrap([`${command.summary}.`, command.details].filter(Boolean).join(" "))}\n`,
    screen.block("Usage", [`  ${usage}`]),
    screen.block("Examples", examples.map((example) => `  ${example}`)),
    screen.block("Options", [screen.fields([...options, ...GLOBAL_OPTIONS], "  ")]),
  ].join("");
}

function summaries(names: readonly string[], width: number, screen: Screen): Promise<string[]> {
  return Promise.all(
    names.map(async (name) => screen.wrap((await loadCommand(name)).summary, `  ${name.padEnd(width)}  `)),
  );
}

const widest = (names: readonly string[]): number => Math.max(...names.map((name) => name.length));

/** Help for one command, for the commands that start with a word, or with no topic for the everyday ones or `all`. */
export async function help(topic: string, screen: Screen, all = false): Promise<string> {
  if (COMMANDS.has(topic)) return commandHelp(topic, screen);
  const lead = `${screen.wrap(INTRODUCTION)}\n${FIRST_STEPS.join("\n")}\n`;
  if (!topic && !all) {
    return lead + screen.block("Commands", await summaries(EVERYDAY, widest(EVERYDAY), screen))
      + "\n`goal --help --all` lists the rest, and `goal COMMAND --help` explains one.";
  }
  const width = widest([...COMMANDS.keys()]);
  const groups = Object.entries(GROUPS).map(async ([title, commands]) =>
    screen.block(
      title,
      await summaries(Object.keys(commands).filter((name) => name.startsWith(topic)), width, screen),
    )
  );
  return `${lead}${
    (await Promise.all(groups)).join("")
  }\nRun \`goal COMMAND --help\` for a command's options and examples.`;
}

export interface Manual {
  usage: string;
  /** Each argument and flag, and what it means. */
  options: [syntax: string, meaning: string][];
  examples: string[];
}

function flagSyntax(key: string, { placeholder }: Shape): string {
  return `--${kebabCase(key)}${placeholder ? ` ${placeholder}` : ""}`;
}

const choicesOf = (shape: Shape): string[] | undefined => (shape.items ?? shape).enum;

function meaning(description: string, shape: Shape, repeats: string | false): string {
  const choices = choicesOf(shape);
  return [
    description,
    choices && `One of: ${choices.join(", ")}.`,
    repeats,
    !!shape.default && !Array.isArray(shape.default) && `Default: ${shape.default}.`,
  ].filter(Boolean).join(" ");
}

export const GLOBAL_OPTIONS: Manual["options"] = GLOBAL_FLAGS
  .map(([key, flag]) => [flagSyntax(key, flag), flag.description]);

export function manual(name: string, command: AnyCommand): Manual {
  const schema = schemas[`commands/${name.replace(" ", "-")}`];
  const described = schema.properties as Record<string, { description: string }>;
  const flags = flagsOf(command);
  const key = command.argument;
  const argument = key ? command.input.shape.properties![key] : undefined;
  const word = `${key?.toUpperCase()}${argument?.type === "array" ? "..." : ""}`;
  return {
    usage: [
      `goal ${name}`,
      argument && (argument.required ? word : `[${word}]`),
      ...flags.filter(([, shape]) => shape.required).map(([key, shape]) => flagSyntax(key, shape)),
      flags.some(([, shape]) => !shape.required) && "[flags]",
    ].filter(Boolean).join(" "),
    options: [
      ...argument ? [[word, meaning(described[key!].description, argument, false)] as [string, string]] : [],
      ...flags.map(([key, shape]): [string, string] => {
        const isCsv = command.csv?.includes(key);
        const repeats = shape.type === "array" && (isCsv ? "Repeat it, or use commas." : "Repeatable.");
        return [flagSyntax(key, shape), meaning(described[key].description, shape, repeats)];
      }),
    ],
    examples: command.examples.map((args) => `goal ${name} ${args}`.trim()),
  };
}

function goalIDs(typed: readonly string[], start: string, observer: Observer): string[] {
  const valueOf = (flag: string) => typed.includes(flag) ? typed[typed.lastIndexOf(flag) + 1] : undefined;
  const ws = new Workspace(realSystem(observer), valueOf("--workspace-root"));
  // A shell expands what we print, so a folder with any other characters in its name is left out.
  return limitedToRoot(contextOf(ws), valueOf("--goals-root")).goals.ids(start).filter((id) =>
    /^[a-z0-9.-]+$/.test(id)
  );
}

async function candidates(typed: readonly string[], current: string, observer: Observer): Promise<string[]> {
  const { name } = splitName(typed[0] === "help" ? typed.slice(1) : typed);
  if (!COMMANDS.has(name)) {
    const prefix = name && `${name} `;
    return [...COMMANDS.keys()].filter((it) => it.startsWith(prefix)).map((it) =>
      it.slice(prefix.length).split(" ")[0]
    );
  }
  const command = await loadCommand(name);
  const flags = [...flagsOf(command), ...GLOBAL_FLAGS];
  const awaited = flags.find(([key, shape]) =>
    typed.at(-1) === `--${kebabCase(key)}` && shape.type !== "boolean"
  );
  if (!awaited && current.startsWith("-")) return flags.map(([key]) => `--${kebabCase(key)}`);
  const shape = awaited?.[1] ?? command.input.shape.properties![command.argument ?? ""] ?? {};
  return shape.placeholder === "GOAL" ? goalIDs(typed, current, observer) : choicesOf(shape) ?? [];
}

/** `words` ends with the one being typed. With no answer, the shell completes a file name. */
export async function complete(words: readonly string[], observer: Observer): Promise<string[]> {
  const current = words.at(-1) ?? "";
  const found = await candidates(words.slice(0, -1), current, observer);
  return [...new Set(found)].filter((word) => word.startsWith(current));
}
