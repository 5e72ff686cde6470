import { COMMANDS, EVERYDAY, GROUPS, loadCommand } from "../../commands/table.ts";
import type { Screen } from "../../views/terminal/screen.ts";
import { GLOBAL_OPTIONS, manual } from "./manual.ts";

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
