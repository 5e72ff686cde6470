// Turning the bundle into one file that holds its own runtime.
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { RUNTIME_FLAGS } from "../../src/system/self.ts";
import { bundle } from "../build/bundle.ts";
import { ROOT } from "../paths.ts";

/** The newest Deno on conda-forge that can be its own runtime, and so needs no download. */
const OLD_DENO = "deno=1.41.0";

export interface Build {
  output: string;
  /** A Rust target triple. Default: this machine. */
  target?: string;
  /** The path of the old Deno, for an offline build. */
  oldDeno?: string;
  entry?: string;
}

export class BuildError extends Error {}

function succeeds(program: string, args: string[], options: Deno.CommandOptions = {}): boolean {
  try {
    return new Deno.Command(program, { args, stdout: "inherit", stderr: "inherit", ...options }).outputSync()
      .success;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}

export function installOldDeno(): string {
  if (Deno.build.os !== "linux") throw new BuildError("Cannot build offline: it works only on Linux.");
  const prefix = join(ROOT, "dist/old-runtime");
  const deno = join(prefix, "bin/deno");
  const create = ["create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", OLD_DENO];
  if (existsSync(deno) || succeeds("micromamba", create)) return deno;
  throw new BuildError(`Cannot install ${OLD_DENO}: it needs micromamba on the PATH, and conda-forge.`);
}

export async function compile(
  { output, target, oldDeno, entry }: Build,
): Promise<void> {
  // Outside the project, so that Deno finds no node_modules to embed.
  const folder = Deno.makeTempDirSync({ prefix: "goal-compile-" });
  try {
    await bundle(folder, { entry, oldRuntime: !!oldDeno });
    mkdirSync(dirname(output), { recursive: true });
    const compiled = succeeds(oldDeno ?? Deno.execPath(), [
      "compile",
      "--no-check",
      // Compiling every function at once pays only with a code cache.
      ...RUNTIME_FLAGS.map((flag) => flag.replace("--no-lazy,", "")),
      // An executable would keep its code cache under a known name in the shared temporary folder, where
      // another user could plant code. The old runtime has no such cache.
      ...oldDeno ? ["--unstable-fs", "--unstable-ffi"] : ["--no-code-cache"],
      ...target ? ["--target", target] : [],
      // The bundle hides from Deno the chunks that it loads on demand.
      ...readdirSync(folder).flatMap((chunk) => ["--include", `./${chunk}`]),
      ...["--output", output, "cli.js"],
    ], { cwd: folder, env: { DENO_NO_UPDATE_CHECK: "1", ...oldDeno && { DENORT_BIN: oldDeno } } });
    // The old Deno leaves the file writable by everyone.
    if (compiled) return chmodSync(output, 0o755);
    throw new BuildError(
      oldDeno
        ? "Cannot compile: see Deno's message above."
        : `Cannot compile for ${target}. If Deno could not download its runtime, run \`deno task compile:offline\`.`,
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}
