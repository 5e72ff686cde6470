// What a worktree needs besides the project's files.
import { runProcess, Tail } from "../../exec/process.ts";
import { redact } from "../../exec/redact.ts";
import { LIMITS } from "../../model/base/limits.ts";
import { trim } from "../../model/base/text.ts";
import type { Stall } from "../../model/loop/next-step.ts";
import { isDependency } from "../../model/runners/files.ts";
import type { System } from "../../system/system.ts";
import { isWithin } from "../../system/workspace.ts";
import { provideDependencies } from "../../worktree/dependencies.ts";
import { lstat } from "../../worktree/files.ts";
import { INTERRUPTED } from "../run/result.ts";
import type { Fleet } from "./fleet.ts";
import { runGit } from "./git.ts";

/** The variables that tell a toolchain where to look and where to install. */
const TOOLCHAIN = /PATH$|^(VIRTUAL_ENV|CONDA_PREFIX|INIT_CWD|GOBIN)$|^(UV|PIP|GEM|BUNDLE|CARGO|npm)_/;
const LINES_SHOWN = 10;

/** Those that lead into the user's tree, as an activated virtualenv's do, made to lead into the worktree. */
export function toolchainIn({ context }: Fleet, top: string): Record<string, string> {
  const user = context.home.repository!.top;
  const move = (place: string) => {
    const inner = place.slice(user.length);
    return isWithin(user, place) && (isDependency(inner) || lstat(top + inner)) ? top + inner : place;
  };
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name, value]) =>
      TOOLCHAIN.test(name) && value.includes(user)
    )
      .map(([name, value]) => [name, value.split(":").map(move).join(":")]),
  );
}

/** Puts the dependencies in place in the worktree at `top`. Gives what went wrong, if anything did. */
export async function installDependencies(
  fleet: Fleet,
  top: string,
  system: System,
): Promise<Stall | undefined> {
  const { context, options: { setup, stepTimeout } } = fleet;
  if (setup === undefined) {
    await provideDependencies(context.home.repository!.top, top);
    // A file that only the user's own checkout ignores would be committed from here.
    return void await runGit(top, ["clean", "-qfd"]);
  }
  system.progress(`$ ${setup}`);
  const output = new Tail(LIMITS.excerptBytes);
  const signal = system.interruption();
  const { code } = await runProcess({
    argv: ["sh", "-ec", setup],
    cwd: system.cwd,
    env: toolchainIn(fleet, top),
    timeoutMs: stepTimeout * 1000,
    signal,
    onOutput: (chunk) => output.add(chunk),
  });
  if (signal.aborted) return INTERRUPTED;
  const lastWords = trim(await redact(output.text(), top)).split("\n").slice(-LINES_SHOWN).join("\n");
  return code === 0 ? undefined : {
    reason: "SetupFailed",
    message: `--setup exited with status ${code}${lastWords && `: ${lastWords}`}`,
    hint: "Correct the command, which runs in a fresh checkout, then run again",
  };
}
