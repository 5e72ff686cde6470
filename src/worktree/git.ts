import { GoalError } from "../model/base/errors.ts";
import { encode } from "../model/base/text.ts";
import { hasRepository, nearest } from "../system/workspace.ts";
import { lstat } from "./files.ts";

/** Settings that stop git from running programs, or from trusting anything but the files themselves. */
const SETTINGS = [
  "core.fsmonitor=false",
  "core.fileMode=true",
  "core.trustctime=true",
  "core.checkStat=default",
];

const READ_ONLY = {
  LC_ALL: "C",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_NO_LAZY_FETCH: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
};

/** Git's own hooks set these variables, which would point it at another index or repository. */
export const GIT_LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|.*_PATHSPECS)$/;

export interface GitOptions {
  input?: string;
  /** Each as `key=value`. */
  settings?: readonly string[];
  /** Exit statuses, besides 0, that are answers and not failures. */
  allow?: readonly number[] | "any";
  env?: Record<string, string>;
  /** Runs git in a session of its own, which Ctrl-C does not reach. */
  detached?: boolean;
}

interface Output<T> {
  code: number;
  stdout: T;
  stderr: T;
}

const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

/** Reads the streams by hand, because `ChildProcess.output` leaks memory in a long-lived process. */
async function feed(child: Deno.ChildProcess, input: string): Promise<Output<Uint8Array>> {
  const read = async (stream: ReadableStream) => new Uint8Array(await new Response(stream).arrayBuffer());
  const writer = child.stdin.getWriter();
  const [{ code }, stdout, stderr] = await Promise.all([
    child.status,
    read(child.stdout),
    read(child.stderr),
    // If git stops reading, its exit status says why.
    writer.write(encode(input)).then(() => writer.close()).catch(() => {}),
  ]);
  return { code, stdout, stderr };
}

async function runGit(
  cwd: string,
  args: readonly string[],
  options: GitOptions,
): Promise<Output<Uint8Array>> {
  const { input, settings = [], allow = [], env, detached } = options;
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) => !GIT_LOCATION.test(name));
  const failed = (cause: string) =>
    new GoalError(
      "git-failed",
      `git ${args.find((word) => !word.startsWith("-"))} failed: ${cause.replaceAll(cwd, ".")}`,
      "Check that `git status` works here",
    );
  const command = new Deno.Command("git", {
    args: [...settings.flatMap((setting) => ["-c", setting]), ...args],
    cwd,
    detached,
    clearEnv: true,
    env: { ...Object.fromEntries(inherited), ...env },
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  });
  let output: Output<Uint8Array>;
  try {
    output = await (input === undefined ? command.output() : feed(command.spawn(), input));
  } catch {
    throw failed(lstat(cwd) ? "it is not installed" : "its folder is gone");
  }
  if (output.code === 0 || allow === "any" || allow.includes(output.code)) return output;
  const lines = (text(output.stderr).trim() || text(output.stdout).trim()).split("\n");
  throw failed(lines.find((line) => /^(fatal|error): /.test(line)) ?? lines[0]);
}

/** Runs git without letting it write or start the user's programs. */
function gitBytes(
  cwd: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<Output<Uint8Array>> {
  return runGit(cwd, args, {
    ...options,
    settings: [...SETTINGS, ...options.settings ?? []],
    env: { ...READ_ONLY, ...options.env },
  });
}

/** Runs git as the user would, so it may write, fetch and run hooks. It never asks for a password. */
export async function userGit(
  cwd: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<Output<string>> {
  const env = { GIT_TERMINAL_PROMPT: "0", ...options.env };
  const { code, stdout, stderr } = await runGit(cwd, args, { ...options, env });
  return { code, stdout: text(stdout), stderr: text(stderr) };
}

export async function git(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return text((await gitBytes(cwd, args, options)).stdout);
}

/** Runs a git command whose `-z` output is a list. */
export async function gitList(cwd: string, args: readonly string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split("\0").slice(0, -1);
}

/** Whether git knows which files under `root` count. It does not if `root` is itself ignored. */
export async function isGitTree(root: string): Promise<boolean> {
  const top = nearest(root, (folder) => hasRepository(folder, lstat));
  if (top === root) return true;
  return !!top && (await gitBytes(root, ["check-ignore", "-q", "."], { allow: [1, 128] })).code === 1;
}

/** The content of those blobs that the repository holds, by ID. */
export async function readBlobs(root: string, ids: readonly string[]): Promise<Map<string, Uint8Array>> {
  const contents = new Map<string, Uint8Array>();
  if (ids.length === 0) return contents;
  const input = ids.map((id) => `${id}\n`).join("");
  const { stdout } = await gitBytes(root, ["cat-file", "--batch=%(objectsize)"], { input });
  let offset = 0;
  for (const id of ids) {
    const start = stdout.indexOf(0x0a, offset) + 1;
    const size = Number(text(stdout.subarray(offset, start)));
    const isMissing = Number.isNaN(size);
    if (!isMissing) contents.set(id, stdout.subarray(start, start + size));
    offset = isMissing ? start : start + size + 1;
  }
  return contents;
}

/** The full ID of the commit that `revision` names, if there is one. */
export async function commitOf(cwd: string, revision: string): Promise<string | undefined> {
  const args = ["rev-parse", "-q", "--verify", "--end-of-options", `${revision}^{commit}`];
  return (await git(cwd, args, { allow: "any" })).trim() || undefined;
}
