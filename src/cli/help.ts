import type { Shape } from "../../gen/runtime.ts";
import { schemas } from "../../gen/schemas.ts";
import type { Screen } from "../system/screen.ts";
import { kebabCase } from "../system/text.ts";
import type { AnyCommand } from "./commands/command.ts";
import { COMMANDS, EVERYDAY, GROUPS, loadCommand } from "./commands/table.ts";
import { flagsOf, GLOBAL_FLAGS } from "./flags.ts";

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

// What help and the reference page say about a command, drawn from the table and the schemas.

export interface Manual {
  usage: string;
  /** Each argument and flag, and what it means. */
  options: [syntax: string, meaning: string][];
  examples: string[];
}

const PLACEHOLDERS: [RegExp, string][] = [
  [/(File|^file|^output|^input|^catalog|^evidence|^template)$/, "FILE"],
  [/(Dir|Root)$/, "DIR"],
  [/^(protect|path)$/, "PATH"],
  [/^(verify|agent|planner|reviewer|holdout|notify|setup|worker|checkShell)$/, "COMMAND"],
  [/([tT]imeout|Delay|Seconds)$/, "SECONDS"],
  [/(Id|Goal|Attempt|Criteria|Refs|[dD]ependsOn|^parent|^supersedes|^drop|^pass)$/, "ID"],
  [/Version$/, "N"],
  [/^(as|assignee|remote)$/, "NAME"],
  [/^against$/, "GIT_REF"],
  [/^allow$/, "KIND"],
  [/^into$/, "BRANCH"],
  [/^expect$/, "DIGEST"],
];

function flagSyntax(key: string, shape: Shape, isCsv = false): string {
  if (shape.type === "boolean") return `--${kebabCase(key)}`;
  const placeholder = shape.enum ? "CHOICE" : PLACEHOLDERS.find(([pattern]) => pattern.test(key))?.[1]
    ?? (shape.type === "integer" ? "N" : isCsv ? "ID" : "TEXT");
  return `--${kebabCase(key)} ${placeholder}`;
}

function meaning(description: string, shape: Shape, repeats: string | false): string {
  return [
    description,
    shape.enum && `One of: ${shape.enum.join(", ")}.`,
    repeats,
    !!shape.default && !Array.isArray(shape.default) && `Default: ${shape.default}.`,
  ].filter(Boolean).join(" ");
}

export const GLOBAL_OPTIONS: Manual["options"] = Object.entries(GLOBAL_FLAGS)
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
        return [flagSyntax(key, shape, isCsv), meaning(described[key].description, shape, repeats)];
      }),
    ],
    examples: command.examples.map((args) => `goal ${name} ${args}`.trim()),
  };
}
