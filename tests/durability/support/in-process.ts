// Runs a command in this process, on a disk of the caller's choice and with a fixed clock, so that bytes repeat.
import assert from "node:assert/strict";
import { checkInput, explain } from "../../../src/commands/command.ts";
import { loadCommand } from "../../../src/commands/table.ts";
import { splitName } from "../../../src/frontends/cli/flags.ts";
import { parseArguments } from "../../../src/frontends/cli/parse.ts";
import { realDisk } from "../../../src/system/disk.ts";
import { Workspace } from "../../../src/system/workspace.ts";

/** Real syncs would only cost time where power cuts are modelled. */
export const quickDisk = { ...realDisk, sync: (path) => void Deno.statSync(path) };

export const words = (args) => typeof args === "string" ? args.split(" ").filter(Boolean) : args;

// The build leaves out secretlint's profiler, which slows down with every mark that it has ever made.
performance.mark = () => {};

let serial = 0;

/** Gives `{output}` or `{failure}`. Two calls with the same `tick` see the same times and attempt IDs. */
export async function call(box, args, { disk = quickDisk, tick = ++serial, warn = () => {} } = {}) {
  const { words: name, rest } = splitName(words(args));
  const command = await loadCommand(name.join(" "));
  const given = await parseArguments(name.join(" "), command, rest);
  const now = new Date(Date.UTC(2030, 0, 1) + tick * 1000).toISOString().replace(".000", "");
  const { signal } = new AbortController();
  const ws = new Workspace({
    disk: quickDisk,
    cwd: box.root,
    env: (key) => box.env[key],
    now: () => now,
    randomHex: (digits) => (++serial).toString(16).padStart(digits, "0"),
    warn,
    say() {},
    progress() {},
    confirm: () => Promise.resolve(undefined),
    interruption: () => signal,
  }, box.root);
  let moments = 0;
  Object.assign(ws, { disk, moment: () => ({ now, newAttemptID: `attempt-${tick}-${++moments}` }) });
  try {
    const output = await command.run(checkInput(command, given, { hint: "", spell: (key) => key }), ws);
    return { output, failure: command.failure?.(output) };
  } catch (error) {
    const failure = explain(error, Object.assign(ws, { disk: quickDisk }));
    assert.notEqual(failure.code, "internal", error.stack);
    return { failure };
  }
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
