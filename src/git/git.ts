// The one way in which git is started.
import { GoalError } from "../system/errors.ts";
import { lstat } from "../system/files.ts";
import { encode } from "../system/text.ts";
import { hasRepository, nearest } from "../system/workspace.ts";

/** Git runs no file monitor, and believes a file unchanged only if all of its times are. */
const SETTINGS = ["core.fsmonitor=false", "core.trustctime=true", "core.checkStat=default"];

/** Reading takes no lock and fetches nothing, and it sees files and commits as they really are. */
const READING = {
  settings: ["core.fileMode=true"],
  env: { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_NO_REPLACE_OBJECTS: "1" },
};

/** Writing does only what was asked, and never asks for a password. */
const WRITING = {
  settings: ["maintenance.auto=false", "rerere.enabled=false"],
  env: { GIT_TERMINAL_PROMPT: "0" },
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
  /** The command may write or fetch. */
  writes?: boolean;
  /** Hooks are off unless asked for, since one could change a tree after it was proven. */
  hooks?: boolean;
  /** The command keeps the terminal, on which a signer may ask for a passphrase. */
  mayAsk?: boolean;
}

interface Output {
  code: number;
  stdout: Uint8Array;
  stderr: Uint8Array;
}

const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

/** Reads the streams by hand, because `ChildProcess.output` leaks memory in a long-lived process. */
async function feed(child: Deno.ChildProcess, input: string): Promise<Output> {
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

export function gitFailure(command: string | undefined, complaint: string): GoalError {
  return new GoalError("git-failed", `git ${command} failed: ${complaint}`, "Put that right, then try again");
}

function complaintOf({ code, stdout, stderr }: Output): string {
  return text(stderr).trim() || text(stdout).trim() || `status ${code}`;
}

async function spawnGit(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<Output> {
  const { input, allow = [], writes, hooks } = options;
  const manner = writes ? WRITING : READING;
  const noHooks = hooks ? [] : ["core.hooksPath=/dev/null"];
  const settings = [...SETTINGS, ...manner.settings, ...noHooks, ...options.settings ?? []];
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) => !GIT_LOCATION.test(name));
  const failed = (cause: string) =>
    gitFailure(args.find((word) => !word.startsWith("-")), cause.replaceAll(cwd, "."));
  const command = new Deno.Command("git", {
    args: [...settings.flatMap((setting) => ["-c", setting]), ...args],
    cwd,
    // Ctrl-C must not stop git in the middle of a write, which would leave a lock behind.
    detached: writes && !options.mayAsk,
    clearEnv: true,
    env: { ...Object.fromEntries(inherited), ...manner.env, ...options.env },
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  });
  let output: Output;
  try {
    output = await (input === undefined ? command.output() : feed(command.spawn(), input));
  } catch {
    throw failed(lstat(cwd) ? "it is not installed" : "its folder is gone");
  }
  if (output.code === 0 || allow === "any" || allow.includes(output.code)) return output;
  const complaint = complaintOf(output);
  if (args[0] !== "version") await requireGit(cwd);
  throw failed(/^(fatal|error): .*/m.exec(complaint)?.[0] ?? complaint);
}

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = [2, 38];

/** It is asked before a fleet starts, and whenever git has failed. */
export async function requireGit(cwd: string): Promise<void> {
  const [found, major, minor] = /(\d+)\.(\d+)\S*/.exec(await git(cwd, ["version"])) ?? [];
  if (!found || (Number(major) - OLDEST_GIT[0] || Number(minor) - OLDEST_GIT[1]) >= 0) return;
  throw new GoalError(
    "git-failed",
    `Git ${found} is too old`,
    `Install git ${OLDEST_GIT.join(".")} or later`,
  );
}

/** Runs git, and gives all that it printed. */
export async function git(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return text((await spawnGit(cwd, args, options)).stdout);
}

/** Runs a command whose `-z` output is a list. */
export async function gitList(cwd: string, args: readonly string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split("\0").slice(0, -1);
}

/** Runs a command that may write, and gives its output without the last line end. */
export async function writeGit(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return (await git(cwd, args, { ...options, writes: true })).replace(/\n$/, "");
}

/** Like `writeGit`, but a failure gives git's complaint. */
export async function tryGit(
  cwd: string,
  args: readonly string[],
  options?: GitOptions,
): Promise<{ output: string; complaint?: string }> {
  const ended = await spawnGit(cwd, args, { ...options, writes: true, allow: "any" });
  const output = text(ended.stdout).replace(/\n$/, "");
  return ended.code === 0 ? { output } : { output, complaint: complaintOf(ended) };
}

/** Whether git knows which files under `root` count. It does not if `root` is itself ignored. */
export async function isGitTree(root: string): Promise<boolean> {
  const top = nearest(root, (folder) => hasRepository(folder, lstat));
  if (top === root) return true;
  return !!top && (await spawnGit(root, ["check-ignore", "-q", "."], { allow: [1, 128] })).code === 1;
}

/** The content of those blobs that the repository holds, by ID. */
export async function readBlobs(root: string, ids: readonly string[]): Promise<Map<string, Uint8Array>> {
  const contents = new Map<string, Uint8Array>();
  if (ids.length === 0) return contents;
  const input = ids.map((id) => `${id}\n`).join("");
  const { stdout } = await spawnGit(root, ["cat-file", "--batch=%(objectsize)"], { input });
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

/** Clean filters are programs, which reading must not run. Their files are hashed as they lie on disk. */
export async function filterNames(root: string): Promise<string[]> {
  const keys = await gitList(root, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."], {
    allow: [1],
  });
  return [...new Set(keys.map((key) => key.slice("filter.".length, key.lastIndexOf("."))))];
}

export function filtersOff(filters: readonly string[]): string[] {
  return filters.flatMap((name) =>
    ["clean=", "process=", "required=false"].map((it) => `filter.${name}.${it}`)
  );
}
