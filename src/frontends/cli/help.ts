import { COMMANDS, GROUPS, loadCommand } from "../../commands/table.ts";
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

/** Help for one command, for the commands that start with a word, or with no topic for all. */
export async function help(topic: string, screen: Screen): Promise<string> {
  if (COMMANDS.has(topic)) return commandHelp(topic, screen);
  const width = Math.max(...[...COMMANDS.keys()].map((name) => name.length));
  const groups = await Promise.all(
    Object.entries(GROUPS).map(async ([title, commands]) => {
      const names = Object.keys(commands).filter((name) => name.startsWith(topic));
      const lines = names.map(async (name) =>
        screen.wrap((await loadCommand(name)).summary, `  ${name.padEnd(width)}  `)
      );
      return screen.block(title, await Promise.all(lines));
    }),
  );
  return `${screen.wrap(INTRODUCTION)}\n${screen.block("Start with", FIRST_STEPS)}${groups.join("")}`
    + "\nRun `goal COMMAND --help` for a command's options and examples.";
}
