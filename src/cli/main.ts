// The command line: find the command, parse its flags, run it, and print what it gives.
import manifest from "../../package.json" with { type: "json" };
import { contextOf } from "../record/context.ts";
import { GoalError } from "../system/errors.ts";
import { realSystem } from "../system/system.ts";
import { kebabCase, mapStrings, printable } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";
import { type Flag, noSuchCommand, parseArguments, parseFlags, splitName } from "./command-line.ts";
import { type AnyCommand, checkInput, execute, explain } from "./commands/command.ts";
import { COMMANDS, isGroup, loadCommand } from "./commands/table.ts";
import { Terminal, watch } from "./terminal.ts";

type FrontEnd = (input: never, ws: Workspace, givenRoot?: string) => unknown;

/** What runs the entries of the command table that have no `run` of their own. */
const FRONT_ENDS: Record<string, () => Promise<FrontEnd>> = {
  "hook session-start": async () => (await import("./hooks/hooks.ts")).sessionStart,
  "hook stop": async () => (await import("./hooks/hooks.ts")).stop,
  mcp: async () => (await import("./mcp.ts")).serve,
  setup: async () => (await import("./setup/setup.ts")).setup,
};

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
  ws: Workspace,
): Promise<void> {
  const document = terminal.json && command.outputs.length > 0
    ? undefined
    : await command.document?.(output, input);
  if (document !== undefined) return terminal.print(document);
  const asText = !terminal.json && (text || command.wantsText?.(input) || Deno.stdout.isTerminal());
  if (!asText && command.shorten && !Deno.stdout.isTerminal()) {
    return terminal.print(JSON.stringify(terminal.json ? output : command.shorten(output)));
  }
  if (!asText || !command.text) return terminal.printJson(output);
  terminal.print(await command.text(mapStrings(output, printable), await terminal.screen(), input, ws));
}

async function runCommand(
  terminal: Terminal,
  name: string,
  args: readonly string[],
): Promise<GoalError | undefined> {
  const command = await loadCommand(name);
  const { workspaceRoot, json, text, help, ...given } = parseArguments(name, command, args);
  terminal.json = json === true;
  if (help === true) return void await printHelp(terminal, name);
  if (json === true && text === true) {
    throw new GoalError("usage", "--json cannot go with --text", "Give only one");
  }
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
    const show = (output: unknown) => present(terminal, command, input, output, text === true, ws);
    return watch(terminal, seconds, () => execute(name, command, input, ws), show);
  }
  const { output, failure } = command.run
    ? await execute(name, command, input, ws)
    : await FRONT_ENDS[name]().then((run) => run(input as never, ws, givenRoot)).then(
      (output) => ({ output, failure: undefined }),
      (error) => ({ output: undefined, failure: explain(error, ws) }),
    );
  if (output === undefined) return failure;
  if (command.onTerminal && !json && Deno.stdout.isTerminal()) {
    await command.onTerminal(output, input, terminal, ws);
  } else await present(terminal, command, input, output, text === true, ws);
  return failure;
}

const WITHOUT_A_COMMAND: Flag[] = [["all", { type: "boolean" }], ["version", { type: "boolean" }]];

async function dispatch(terminal: Terminal, args: readonly string[]): Promise<GoalError | undefined> {
  if (args[0] === "__complete") {
    const { complete } = await import("./help.ts");
    return void terminal.print((await complete(args.slice(1), terminal)).join("\n"));
  }
  const wantsHelp = args[0] === "help";
  const { name, rest } = splitName(wantsHelp ? args.slice(1) : args);
  terminal.json = rest.includes("--json");
  if (COMMANDS.has(name)) return runCommand(terminal, name, wantsHelp ? ["--help"] : rest);
  if (!["", "help", "version"].includes(name) && !isGroup(name)) throw noSuchCommand(name);
  const { all, version, help, workspaceRoot } = parseFlags("", rest, WITHOUT_A_COMMAND).given;
  if (version || name === "version") return void terminal.print(`goal version ${manifest.version}`);
  if (!name && !wantsHelp && !help && !all) {
    const { goals } = contextOf(new Workspace(realSystem(terminal), workspaceRoot as string || undefined));
    if (goals.ids("").length > 0) return runCommand(terminal, "status", rest);
  }
  await printHelp(terminal, isGroup(name) ? name : "", all === true);
}

/** Gives the exit status. */
export async function main(args: readonly string[]): Promise<number> {
  const terminal = new Terminal();
  const failure = await dispatch(terminal, args).catch((error) => explain(error));
  const status = terminal.finish(failure);
  if (!failure || splitName(args).name.split(" ")[0] !== "hook") return status;
  // A hook that fails must not get in the agent's way. Its host logs stderr.
  terminal.printJson({});
  return 0;
}
