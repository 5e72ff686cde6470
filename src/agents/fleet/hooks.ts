// The user's git hooks. They run in the workplace, where they see the work and cannot disturb the user's checkout.
import path from "path-browserify";
import type { RefChange } from "../../backlog/remote.ts";
import { runCommand } from "../../gate/checks/command.ts";
import { checkSettings } from "../../gate/verify.ts";
import { commitMessage } from "../../git/commits.ts";
import { tryGit } from "../../git/git.ts";
import { lstat } from "../../system/files.ts";
import { shellWord, trim } from "../../system/text.ts";
import type { Checkout } from "./checkout.ts";

/** A relative folder is the user's own, which no agent has edited. Only a setup command may have had to make it. */
function findHook({ fleet: { top, hooksFolder }, workplace }: Checkout, name: string): string | undefined {
  const isProgram = (file: string) =>
    lstat(file)?.isSymlink || lstat(file)?.isFile && lstat(file)!.mode! & 0o111;
  return [top, workplace.path].map((root) => path.resolve(root, hooksFolder, name)).find(isProgram);
}

/** Gives what the hook said, if it refused. */
async function runHook(checkout: Checkout, name: string, words = "", env = {}): Promise<string | undefined> {
  const { fleet: { options }, goal, workplace, branch } = checkout;
  const hook = findHook(checkout, name);
  if (!hook) return undefined;
  const settings = checkSettings(goal, options);
  // The hook sees the whole work as staged.
  workplace.settle(branch.commit!, branch.work, name === "pre-push" ? undefined : branch.work.parent);
  const { exitCode, output } = await runCommand(`${shellWord(hook)} ${words}`, {
    ...settings,
    root: workplace.path,
    // Work that is parked after an interruption must pass them too.
    signal: settings.signal.aborted ? new AbortController().signal : settings.signal,
    env: { ...settings.env, ...env },
  }).finally(() => workplace.settle(branch.commit!, branch.work));
  return exitCode === 0
    ? undefined
    : `the ${name} hook refused: ${trim(output ?? "") || `status ${exitCode}`}`;
}

/** What the hook changes, as a formatter does, becomes part of the work. Many fail when they do that, and then pass. */
export async function preCommit(checkout: Checkout): Promise<string | undefined> {
  if (!findHook(checkout, "pre-commit")) return undefined;
  const { tree } = checkout.branch.work;
  const run = () => runHook(checkout, "pre-commit").finally(() => checkout.save());
  const complaint = await run();
  return complaint && checkout.branch.work.tree !== tree ? run() : complaint;
}

/** Gives the message of the commit that lands a goal, as the user's hooks leave it. */
export async function hookedMessage(
  checkout: Checkout,
  text: string,
  trailers: Record<string, string | undefined>,
): Promise<{ message: string; complaint?: string }> {
  const file = `${checkout.workplace.notes}/COMMIT_EDITMSG`;
  const message = `${trim(text)}\n\n${commitMessage("", trailers).trimStart()}`;
  if (!["prepare-commit-msg", "commit-msg"].some((name) => findHook(checkout, name))) return { message };
  Deno.writeTextFileSync(file, message);
  const complaint = await runHook(checkout, "prepare-commit-msg", `${shellWord(file)} message`)
    ?? await runHook(checkout, "commit-msg", shellWord(file));
  // Our trailers must end the message, whatever a hook has added.
  const flags = Object.entries(trailers).flatMap(([key, value]) => value ? `--trailer=${key}: ${value}` : []);
  const args = ["interpret-trailers", "--no-divider", "--if-exists=addIfDifferent", ...flags, file];
  return { message: `${(await tryGit(checkout.fleet.top, args)).output}\n`, complaint };
}

export function prePush(checkout: Checkout, changes: readonly RefChange[]): Promise<string | undefined> {
  const { fleet: { target: { remote } }, workplace, branch } = checkout;
  const none = "0".repeat(branch.work.tree.length);
  const file = `${workplace.notes}/pushing`;
  const pushed = changes.filter(({ to }) => to).map(({ ref, from, to }) =>
    `${to} ${to} ${ref} ${from || none}\n`
  );
  Deno.writeTextFileSync(file, pushed.join(""));
  // Git LFS uploads from this hook, so it must find the remote.
  const env = {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `remote.${remote!.name}.url`,
    GIT_CONFIG_VALUE_0: remote!.url,
  };
  return runHook(
    checkout,
    "pre-push",
    `${[remote!.name, remote!.url].map(shellWord).join(" ")} <${shellWord(file)}`,
    env,
  );
}
