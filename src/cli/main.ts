// The command line: find the command, parse its flags, run it, and print what it gives.
import manifest from "../../package.json" with { type: "json" };
import { contextOf } from "../record/context.ts";
import { GoalError } from "../system/errors.ts";
import { realSystem } from "../system/system.ts";
import { kebabCase, mapStrings, printable } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";
import { type AnyCommand, checkInput } from "./commands/command.ts";
import { execute, explain } from "./commands/execute.ts";
import { COMMANDS, isGroup, loadCommand } from "./commands/table.ts";
import { splitName } from "./flags.ts";
import { runFrontEnd } from "./front-ends.ts";
import { parseArguments } from "./parse.ts";
import { Terminal } from "./terminal.ts";

const isOn = (flag: unknown): boolean => /^true$/i.test(String(flag));

async function printHelp(terminal: Terminal, topic: string, all = false): Promise<void> {
  const { help } = await import("./help.ts");
  terminal.print(await help(topic, await terminal.screen(), all));
}

async function present(
  terminal: Terminal,
  command: AnyCommand,
  input: Record<string, unknown>,
  output: unknown,
  text: boolean,
): Promise<void> {
  const document = terminal.json && command.outputs.length > 0
    ? undefined
    : await command.document?.(output, input);
  if (document !== undefined) return terminal.print(document);
  const asText = !terminal.json && (text || command.wantsText?.(input) || Deno.stdout.isTerminal());
  if (!asText && command.brief && !Deno.stdout.isTerminal()) {
    return terminal.print(JSON.stringify(terminal.json ? output : command.brief(output)));
  }
  if (!asText || !command.text) return terminal.printJson(output);
  terminal.print(await command.text(mapStrings(output, printable), await terminal.screen(), input));
}

async function runCommand(
  terminal: Terminal,
  name: string,
  args: readonly string[],
): Promise<GoalError | undefined> {
  const command = await loadCommand(name);
  const { workspaceRoot, json, text, help, ...given } = await parseArguments(name, command, args);
  terminal.json = isOn(json);
  if (isOn(help)) return void await printHelp(terminal, name);
  if (isOn(json) && isOn(text)) throw new GoalError("usage", "--json cannot go with --text", "Give only one");
  const input = checkInput(command, given, {
    hint: given.expectedResourceVersion === undefined
        && command.input.shape.properties!.expectedResourceVersion?.required
      ? `\`goal show\` gives the resource version. Run \`goal ${name} --help\` for the rest`
      : `Run \`goal ${name} --help\``,
    spell: (key) => key === command.argument ? key.toUpperCase() : `--${kebabCase(key)}`,
  });

  const givenRoot = workspaceRoot as string || undefined;
  const ws = new Workspace(realSystem(terminal), givenRoot);
  const seconds = command.repeatSeconds?.(input);
  if (seconds) {
    const { watch } = await import("./terminal.ts");
    const show = (output: unknown) => present(terminal, command, input, output, isOn(text));
    return watch(terminal, seconds, () => execute(name, command, input, ws), show);
  }
  const { output, failure } = command.run
    ? await execute(name, command, input, ws)
    : await runFrontEnd(name, input, ws, givenRoot).then(
      (output) => ({ output, failure: undefined }),
      (error) => ({ output: undefined, failure: explain(error, ws) }),
    );
  if (output !== undefined) await present(terminal, command, input, output, isOn(text));
  return failure;
}

function hasGoals(terminal: Terminal, args: readonly string[]): boolean {
  const givenRoot = /--workspace-root[=\0]([^\0]+)/.exec(args.join("\0"))?.[1];
  return contextOf(new Workspace(realSystem(terminal), givenRoot)).goals.ids("").length > 0;
}

async function dispatch(terminal: Terminal, args: readonly string[]): Promise<GoalError | undefined> {
  if (args[0] === "__complete") {
    const { complete } = await import("./complete.ts");
    return void terminal.print((await complete(args.slice(1), terminal)).join("\n"));
  }
  const wantsHelp = args[0] === "help";
  const { words, rest } = splitName(wantsHelp ? args.slice(1) : args);
  const name = words.join(" ");
  terminal.json = rest.includes("--json");
  if (COMMANDS.has(name)) return runCommand(terminal, name, wantsHelp ? ["--help"] : rest);
  if (name === "version" || (!name && (rest.includes("--version") || rest.includes("-v")))) {
    return void terminal.print(`goal version ${manifest.version}`);
  }
  if (name && name !== "help" && !isGroup(name)) {
    await (await import("./refuse.ts")).refuseCommand(name, [...COMMANDS.keys()]);
  }
  const stray = rest.find((arg) =>
    /^-/.test(arg) && !/^(-h|--help|--all|--json|--text|--workspace-root(=.*)?)$/.test(arg)
  );
  if (stray) throw new GoalError("usage", `There is no flag ${stray} without a command`, "Run `goal --help`");
  const isBare = !name && !wantsHelp && !rest.some((arg) => /^(-h|--help|--all)$/.test(arg));
  if (isBare && hasGoals(terminal, rest)) return runCommand(terminal, "status", rest);
  await printHelp(terminal, isGroup(name) ? name : "", rest.includes("--all"));
}

/** Gives the exit status. */
export async function main(args: readonly string[]): Promise<number> {
  const terminal = new Terminal();
  const failure = await dispatch(terminal, args).catch((error) => explain(error));
  const status = terminal.finish(failure);
  if (!failure || splitName(args).words[0] !== "hook") return status;
  // A hook that fails must not get in the agent's way. Its host logs stderr.
  terminal.printJson({});
  return 0;
}
