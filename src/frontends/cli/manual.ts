// What help and the reference page say about a command, drawn from the table and the schemas.
import type { Shape } from "../../../gen/runtime.ts";
import { schemas } from "../../../gen/schemas.ts";
import type { AnyCommand } from "../../commands/command.ts";
import { kebabCase } from "../../model/base/text.ts";
import { flagsOf, GLOBAL_FLAGS } from "./flags.ts";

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
