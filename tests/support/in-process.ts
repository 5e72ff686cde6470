import { checkInput } from "../../src/commands/command.ts";
import { loadCommand } from "../../src/commands/table.ts";
import { systemHost } from "../../src/store/host.ts";
import { Workspace } from "../../src/store/workspace.ts";

const quiet = {
  warn() {},
  say() {},
  progress() {},
  confirm: () => Promise.resolve(),
  interruption: () => new AbortController().signal,
};

/** Runs a command in this process, with any part of the host replaced. */
export async function callCommand(box, name, input, host = {}) {
  const command = await loadCommand(name);
  const ws = new Workspace({ ...systemHost(quiet), cwd: box.root, env: (key) => box.env[key], ...host });
  return command.run(checkInput(command, input, { hint: "", spell: String }), ws);
}
