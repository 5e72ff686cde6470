import { shellWord } from "./text.ts";

/** How Deno runs the bundle, blind to any project's settings. prelude.ts then gives up the network. */
export const RUNTIME_FLAGS = [
  "--allow-all",
  "--no-prompt",
  "--no-config",
  "--no-lock",
  "--no-npm",
  "--no-remote",
  "--quiet",
  // Every function is compiled at once, so that the code cache holds them all for the next start. Each pattern is
  // compiled once and not twice, and the young heap starts large enough that a short command never collects it.
  "--v8-flags=--no-lazy,--no-regexp-tier-up,--min-semi-space-size=8",
];

/** The runtime's command line for this very program. Start it through `launchLine`. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  return [Deno.execPath(), "run", ...RUNTIME_FLAGS, decodeURIComponent(new URL(Deno.mainModule).pathname)];
}

/** Puts this program in the new `folder` as `goal`, and gives a `PATH` that starts there. */
export function pathWithSelf(folder: string, rest = Deno.env.get("PATH") ?? "/usr/bin:/bin"): string {
  Deno.mkdirSync(folder);
  Deno.writeTextFileSync(`${folder}/goal`, `#!/bin/sh\n${launchLine(selfCommand())}\n`, { mode: 0o755 });
  return `${folder}:${rest}`;
}

/**
 * Shell that hides the user's settings for Node and Deno from our runtime, by renaming them. They are meant for
 * the user's own programs, so prelude.ts puts them back. Ours stop Deno from looking for updates, and from
 * putting itself on the PATH as `node`.
 */
export const HIDE_RUNTIME_SETTINGS = [
  "set -f",
  "for goal_name in $(export -p); do case $goal_name in DENO_*=* | NODE_*=* | OTEL_DENO*=*) goal_name=${goal_name%%=*}",
  // A word from inside another variable's value also gets here. It is then no name, or not set.
  `case $goal_name in *[!A-Z0-9_]*) continue; esac`,
  `eval "[ -z \\"\\\${$goal_name+set}\\" ] || export GOAL_HIDDEN_$goal_name=\\"\\$$goal_name\\""`,
  `unset "$goal_name"; esac; done`,
  "export DENO_NO_UPDATE_CHECK=for-goal DENO_DISABLE_NODE_SHIM=1",
].join("; ");

/** The line of shell that hands over to `command`, a way of starting this program. */
export function launchLine(command: readonly string[]): string {
  return `{ ${HIDE_RUNTIME_SETTINGS}; exec ${command.map(shellWord).join(" ")} "$@"; }`;
}
