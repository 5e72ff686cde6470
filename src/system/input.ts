import path from "path-browserify";
import { readAtMost } from "./disk.ts";
import { GoalError } from "./errors.ts";
import { tooLarge } from "./limits.ts";
import { decode } from "./text.ts";
import type { Workspace } from "./workspace.ts";

/** A socket, which is what some hosts give as stdin, cannot be opened by its name. */
export const isStdin = (given: string): boolean => given === "-" || given === "/dev/stdin";

/** An input file's name in a message, which never shows where on the host it lies. */
export function inputName(given: string): string {
  return isStdin(given) ? "stdin" : path.isAbsolute(given) ? path.basename(given) : given;
}

const stdinTaken = new WeakSet<Workspace>();

function readStdin(ws: Workspace, limit: number): Uint8Array | undefined {
  if (ws.system.confined || stdinTaken.has(ws)) {
    throw new GoalError("usage", `Cannot read "-": stdin is already in use`, "Name a file");
  }
  stdinTaken.add(ws);
  return readAtMost(Deno.stdin, limit);
}

/** Reads a UTF-8 file that the user named, or stdin for `-`, exactly as it is. */
export function readInput(ws: Workspace, given: string, limit: number, from = ws.base): string {
  const name = inputName(given);
  let bytes;
  try {
    const file = isStdin(given) ? undefined : ws.resolveFile(given, from);
    // A pipe that nobody writes to would hang a server for good.
    if (file && ws.system.confined && ws.disk.stat(file)?.isFile === false) {
      throw new GoalError("invalid-input", `Cannot read ${name}: it is not a regular file`, "Name a file");
    }
    bytes = file ? ws.disk.read(file, limit) : readStdin(ws, limit);
  } catch (error) {
    if (error instanceof GoalError) throw error;
    if (error instanceof Deno.errors.NotFound) {
      throw new GoalError("not-found", `Cannot read ${name}: no such file`, "Check the path");
    }
    throw new GoalError(
      "io-error",
      `Cannot read ${name}: ${ws.failure(error).message}`,
      "Name a readable file",
    );
  }
  if (!bytes) throw tooLarge(name, limit);
  return decode(bytes, name);
}
