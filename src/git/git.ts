// The one way in which git is started.
import { GoalError } from "../system/errors.ts";
import { lstat } from "../system/files.ts";
import { nulEnded, type ProgramOutput, runProgram } from "../system/programs.ts";
import { hasRepository, nearest } from "../system/workspace.ts";

/** Git runs no file monitor, and believes a file unchanged only if all of its times are. */
const SETTINGS = ["core.fsmonitor=false", "core.trustctime=true", "core.checkStat=default"];

/** The user's variables do not change what our pathspecs mean. */
const ENV = Object.fromEntries(
  ["LITERAL", "GLOB", "NOGLOB", "ICASE"].map((it) => [`GIT_${it}_PATHSPECS`, "0"]),
);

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
  /** Ctrl-C does not reach the command, which would leave the user's files half written. */
  detached?: boolean;
}

export function gitFailure(command: string | undefined, complaint: string): GoalError {
  return new GoalError("git-failed", `git ${command} failed: ${complaint}`, "Put that right, then try again");
}

function complaintOf({ code, stdout, stderr }: ProgramOutput): string {
  return stderr.trim() || stdout.trim() || `status ${code}`;
}

async function spawnGit(
  cwd: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<ProgramOutput> {
  const { input, allow = [], writes, hooks, detached } = options;
  const manner = writes ? WRITING : READING;
  const noHooks = hooks ? [] : ["core.hooksPath=/dev/null"];
  const settings = [...SETTINGS, ...manner.settings, ...noHooks, ...options.settings ?? []];
  const failed = (cause: string) =>
    gitFailure(args.find((word) => !word.startsWith("-")), cause.replaceAll(cwd, "."));
  const argv = ["git", ...settings.flatMap((setting) => ["-c", setting]), ...args];
  const output = await runProgram(argv, {
    cwd,
    input,
    detached,
    env: { ...ENV, ...manner.env, ...options.env },
  })
    .catch(() => Promise.reject(failed(lstat(cwd) ? "it is not installed" : "its folder is gone")));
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
  return (await spawnGit(cwd, args, options)).stdout;
}

/** Runs a command whose `-z` output is a list. */
export async function gitList(cwd: string, args: readonly string[], options?: GitOptions): Promise<string[]> {
  return nulEnded(await git(cwd, args, options));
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
  const output = ended.stdout.replace(/\n$/, "");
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
  const { bytes } = await spawnGit(root, ["cat-file", "--batch=%(objectsize)"], { input });
  let offset = 0;
  for (const id of ids) {
    const start = bytes.indexOf(0x0a, offset) + 1;
    const size = Number(new TextDecoder().decode(bytes.subarray(offset, start)));
    const isMissing = Number.isNaN(size);
    if (!isMissing) contents.set(id, bytes.subarray(start, start + size));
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
