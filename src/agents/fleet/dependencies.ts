// What a worktree needs besides the project's files.
import { isDependency } from "../../gate/ecosystems/files.ts";
import { provideDependencies } from "../../gate/lab/dependencies.ts";
import { writeGit } from "../../git/git.ts";
import { lstat } from "../../system/files.ts";
import { LIMITS } from "../../system/limits.ts";
import { runProcess, Tail } from "../../system/process.ts";
import { redact } from "../../system/secrets/leaks.ts";
import type { System } from "../../system/system.ts";
import { trim } from "../../system/text.ts";
import { isWithin } from "../../system/workspace.ts";
import type { Stall } from "../loop/next-step.ts";
import { INTERRUPTED } from "../run/result.ts";
import type { Fleet } from "./fleet.ts";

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
    return void await writeGit(top, ["clean", "-qfd"]);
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
