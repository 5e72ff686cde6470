// Large programs that one task needs. They are fetched into dist/, and are no dependencies of the project.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./paths.ts";

/** Runs a program on this terminal. If it fails, so does the task. */
export async function run([program, ...args]: string[], options: Deno.CommandOptions = {}): Promise<void> {
  const { code } = await new Deno.Command(program, { args, cwd: ROOT, ...options }).spawn().status;
  if (code !== 0) Deno.exit(code);
}

/** Installs packages from npm, each given as `name@version`, and gives the folder of their programs. */
export async function install(packages: string[]): Promise<string> {
  const folder = join(ROOT, "dist/tools", packages.join("+").replaceAll("/", "-"));
  if (!existsSync(join(folder, "installed"))) {
    mkdirSync(folder, { recursive: true });
    await run([
      "npm",
      "install",
      "--prefix",
      folder,
      "--no-audit",
      "--no-fund",
      "--loglevel=error",
      ...packages,
    ]);
    writeFileSync(join(folder, "installed"), "");
  }
  return join(folder, "node_modules/.bin");
}

/** The command line that runs `argv` in a new network namespace, which has only loopback. Linux only. */
export function offline(argv: string[]): string[] {
  return [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`,
    "sh",
    ...argv,
  ];
}
