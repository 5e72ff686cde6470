import assert from "node:assert/strict";
import { checkInput, execute } from "../../src/cli/commands/command.ts";
import { loadCommand } from "../../src/cli/commands/table.ts";
import { realDisk } from "../../src/system/disk.ts";
import { realSystem } from "../../src/system/system.ts";
import { Workspace } from "../../src/system/workspace.ts";

const quiet = {
  warn() {},
  say() {},
  progress() {},
  confirm: () => Promise.resolve(),
  interruption: () => new AbortController().signal,
};

/** The workspace of a sandbox, with any part of the system replaced. */
export function workspaceOf(box, system = {}) {
  return new Workspace({ ...realSystem(quiet), cwd: box.root, env: (key) => box.env[key], ...system });
}

/** Runs a command in this process, with any part of the system replaced. */
export async function callCommand(box, name, input, system = {}) {
  const command = await loadCommand(name);
  const ws = workspaceOf(box, system);
  const { output, failure } = await execute(
    name,
    command,
    checkInput(command, input, { hint: "", spell: String }),
    ws,
  );
  if (failure) throw failure;
  return output;
}

/** Leaves a note's publication pending, by failing it after its commit point. */
export async function cutShortNote(box, message) {
  const rename = (from, to) => {
    if (to.includes("/attempts/")) throw new Error("Input/output error (os error 5)");
    realDisk.rename(from, to);
  };
  const writing = callCommand(box, "note", { message }, { disk: { ...realDisk, rename } });
  await assert.rejects(writing, { code: "publication-incomplete" });
}
