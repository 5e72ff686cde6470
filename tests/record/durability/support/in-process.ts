// Runs a command in this process, on a disk of the caller's choice and with a fixed clock, so that bytes repeat.
import assert from "node:assert/strict";
import { parseArguments, splitName } from "../../../../src/cli/command-line.ts";
import { checkInput, execute } from "../../../../src/cli/commands/command.ts";
import { loadCommand } from "../../../../src/cli/commands/table.ts";
import { realDisk } from "../../../../src/system/disk.ts";
import { Workspace } from "../../../../src/system/workspace.ts";

/** Real syncs would only cost time where power cuts are modelled. */
export const quickDisk = {
  ...realDisk,
  sync: (...paths) => paths.forEach((path) => Deno.statSync(path)),
  syncAll: () => Promise.resolve(),
};

export const words = (args) => typeof args === "string" ? args.split(" ").filter(Boolean) : args;

let serial = 0;

// `confirm` below answers for the person who approves.
Deno.stdin.isTerminal = () => true;

/** `disk` as Codex's sandbox shows it, with a read-only `.git`. */
function inSandbox(disk) {
  const guarded = ["create", "mkdir", "rename", "remove"].map((kind) => [kind, (path, ...rest) => {
    if (path.includes("/.git/")) throw new Error(`Read-only file system (os error 30): ${kind} '${path}'`);
    return disk[kind](path, ...rest);
  }]);
  return { ...disk, ...Object.fromEntries(guarded) };
}

/** Gives `{output}` or `{failure}`. Two calls with the same `tick` see the same times, and give files the same names. */
export async function call(
  box,
  args,
  { disk = quickDisk, tick = ++serial, sandboxed = false, warn = () => {} } = {},
) {
  const { name, rest } = splitName(words(args));
  const command = await loadCommand(name);
  const given = parseArguments(name, command, rest);
  const now = new Date(Date.UTC(2030, 0, 1) + tick * 1000).toISOString().replace(".000", "");
  const { signal } = new AbortController();
  const draws = new Map();
  function randomHex(digits) {
    // Each caller has its own sequence, and a temporary name must not meet the one that a dead process left.
    const caller = /at (\S+)/.exec(new Error().stack.split("\n")[2])[1];
    draws.set(caller, (draws.get(caller) ?? 0) + 1);
    const draw = /temporaryName|setAside/.test(caller) ? ++serial : tick * 64 + draws.get(caller);
    return draw.toString(16).padStart(digits, "0").slice(-digits);
  }
  const system = {
    disk: quickDisk,
    cwd: box.root,
    env: (key) => box.env[key],
    now: () => now,
    randomHex,
    warn,
    say() {},
    progress() {},
    confirm: () => Promise.resolve(true),
    interruption: () => signal,
  };
  const ws = new Workspace(system, box.root);
  ws.disk = system.disk = sandboxed ? inSandbox(disk) : disk;
  const input = checkInput(command, given, { hint: "", spell: (key) => key });
  const result = await execute(name, command, input, ws);
  assert.notEqual(result.failure?.code, "internal", result.failure?.message);
  return result;
}

export async function must(box, args, options) {
  const { output, failure } = await call(box, args, options);
  assert.ok(!failure, `goal ${words(args).join(" ").slice(0, 200)}: ${failure?.message}`);
  return output;
}

/** Runs `doctor`, then `recover` if a write is pending. Gives the state that `doctor` found. */
export async function settle(box, dir, options) {
  const doctor = async () => (await must(box, ["doctor", "--goal-dir", dir], options)).publicationState;
  const state = await doctor();
  if (state.endsWith("-intent")) {
    await must(box, ["recover", "--goal-dir", dir], options);
    assert.equal(await doctor(), "stable");
  }
  assert.notEqual(state, "conflict");
  return state;
}
