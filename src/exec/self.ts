import { shellWord } from "../model/base/text.ts";

/** How Deno runs the bundle: with every permission but the network, and blind to any project's settings. */
export const RUNTIME_FLAGS = [
  "--allow-all",
  "--deny-net",
  "--no-config",
  "--no-lock",
  "--no-npm",
  "--no-remote",
  "--quiet",
  // Compiles every function at once, so that the code cache holds them all for the next start. The top
  // optimising tier is off: it competes with short commands for the second core, and never repays that.
  "--v8-flags=--no-lazy,--no-turbofan",
];

/** The command line that starts this very program. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  return [Deno.execPath(), "run", ...RUNTIME_FLAGS, decodeURIComponent(new URL(Deno.mainModule).pathname)];
}

/** Runs `action` with a `PATH` whose first folder holds this program as `goal`, and nothing else. */
export async function withSelfOnPath<T>(action: (path: string) => Promise<T>): Promise<T> {
  const folder = Deno.makeTempDirSync({ prefix: "goal-path-" });
  try {
    const script = `#!/bin/sh\n${launchLine(selfCommand())}\n`;
    Deno.writeTextFileSync(`${folder}/goal`, script, { mode: 0o755 });
    return await action(`${folder}:${Deno.env.get("PATH") ?? "/usr/bin:/bin"}`);
  } finally {
    try {
      Deno.removeSync(folder, { recursive: true });
    } catch { /* A check may have emptied the temporary folder itself. */ }
  }
}

/** The line of shell that hands over to `command`, a way of starting this program. */
export function launchLine(command: readonly string[]): string {
  return `DENO_NO_UPDATE_CHECK=1 exec ${command.map(shellWord).join(" ")} "$@"`;
}
