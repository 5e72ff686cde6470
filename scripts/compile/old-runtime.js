// What Deno 1.41 lacks. Only the offline build includes this file, which runs before the program.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import process from "node:process";

// deno-lint-ignore no-deprecated-deno-api -- This runs only on Deno 1.41.
const fs = { fstatSync: (descriptor) => Deno.fstatSync(descriptor) };
process.getBuiltinModule = (name) => ({ "node:crypto": { createHash }, "node:fs": fs })[name];
Object.assign(globalThis, { Buffer, process });

function setsid() {
  for (const path of ["/usr/bin/setsid", "/bin/setsid"]) {
    try {
      return Deno.statSync(path) && path;
    } catch { /* Try the next. */ }
  }
  throw new Error("this build needs setsid, from util-linux, to run commands");
}

// A fresh child leads no group, so setsid does not fork: the group's ID is the child's own.
Deno.Command = class extends Deno.Command {
  constructor(program, { detached, args = [], ...options } = {}) {
    super(detached ? setsid() : program, { ...options, args: detached ? [program, ...args] : args });
  }
};
