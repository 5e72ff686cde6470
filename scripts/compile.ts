// Builds single executables, with checksums: `compile.ts [PLATFORM]...` or `compile.ts --offline`.
import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { BuildError, compile, installOldDeno } from "./compile/executable.ts";
import { ROOT } from "./paths.ts";

const TARGETS: Record<string, string> = {
  "linux-x64": "x86_64-unknown-linux-gnu",
  "linux-arm64": "aarch64-unknown-linux-gnu",
  "darwin-x64": "x86_64-apple-darwin",
  "darwin-arm64": "aarch64-apple-darwin",
};

async function main(args: string[]): Promise<void> {
  const offline = args[0] === "--offline";
  const stray = offline ? args[1] : args.find((platform) => !Object.hasOwn(TARGETS, platform));
  if (stray) {
    const choice = offline
      ? "an offline build is for this machine only"
      : `choose from ${Object.keys(TARGETS).join(", ")}`;
    throw new BuildError(`Cannot build for "${stray}": ${choice}.`);
  }
  const builds = offline
    ? [{ name: "goal", oldDeno: installOldDeno() }]
    : (args.length > 0 ? args : Object.keys(TARGETS)).map((it) => ({
      name: `goal-${it}`,
      target: TARGETS[it],
    }));
  const folder = join(ROOT, offline ? "dist/offline" : "dist/release");
  let checksums = "";
  for (const { name, ...build } of builds) {
    const output = join(folder, name);
    await compile({ ...build, output });
    checksums += `${hash("sha256", readFileSync(output))}  ${name}\n`;
    console.log(relative(ROOT, output));
  }
  writeFileSync(join(folder, "SHA256SUMS"), checksums);
}

try {
  await main(Deno.args);
} catch (error) {
  if (!(error instanceof BuildError)) throw error;
  console.error(error.message);
  Deno.exit(1);
}
