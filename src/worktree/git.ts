import { GoalError } from "../model/base/errors.ts";
import { encode } from "../model/base/text.ts";
import { lstat } from "./files.ts";

/** Settings that stop git from running programs, or from trusting anything but the files themselves. */
const SETTINGS = [
  "core.fsmonitor=false",
  "core.fileMode=true",
  "core.trustctime=true",
  "core.checkStat=default",
];

export interface GitOptions {
  input?: string;
  settings?: readonly string[];
  /** Exit statuses, besides 0, that are answers and not failures. */
  allow?: readonly number[];
}

/** Runs git in `cwd` without letting it write, and gives its output and exit status. */
async function gitBytes(
  cwd: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<Deno.CommandOutput> {
  const { input, settings = [], allow = [] } = options;
  // Git's own hooks set variables that would point it at another index or repository.
  const inherited = Object.entries(Deno.env.toObject())
    .filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|.*_PATHSPECS)$/.test(name));
  const failed = (cause: string) =>
    new GoalError(
      "git-failed",
      `git ${args[0]} failed: ${cause.replaceAll(cwd, ".")}`,
      "Check that `git status` works here",
    );
  let child: Deno.ChildProcess;
  try {
    child = new Deno.Command("git", {
      args: [...[...SETTINGS, ...settings].flatMap((setting) => ["-c", setting]), ...args],
      cwd,
      clearEnv: true,
      env: {
        ...Object.fromEntries(inherited),
        GIT_OPTIONAL_LOCKS: "0",
        GIT_NO_LAZY_FETCH: "1",
        GIT_NO_REPLACE_OBJECTS: "1",
      },
      stdin: input === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
  } catch {
    throw failed("it is not installed");
  }
  const finished = child.output();
  if (input !== undefined) {
    const writer = child.stdin.getWriter();
    // If git stops reading, its exit status says why.
    await writer.write(encode(input)).then(() => writer.close()).catch(() => {});
  }
  const output = await finished;
  if (output.success || allow.includes(output.code)) return output;
  throw failed(new TextDecoder().decode(output.stderr).trim().split("\n")[0]);
}

export async function git(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return new TextDecoder().decode((await gitBytes(cwd, args, options)).stdout);
}

/** Runs a git command whose `-z` output is a list. */
export async function gitList(cwd: string, args: readonly string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split("\0").slice(0, -1);
}

/** Whether git knows which files under `root` count. It does not if `root` is itself ignored. */
export async function isGitTree(root: string): Promise<boolean> {
  if (lstat(`${root}/.git`)) return true;
  let folder = root;
  while (folder && !lstat(`${folder}/.git`)) folder = folder.slice(0, folder.lastIndexOf("/"));
  return !!folder && (await gitBytes(root, ["check-ignore", "-q", "."], { allow: [1, 128] })).code === 1;
}

/** The text of the files under `folders` at a revision, by path relative to `root`. */
export async function committedFiles(
  root: string,
  revision: string,
  folders: readonly string[],
  wanted: (path: string) => boolean,
): Promise<Map<string, string>> {
  const resolved = await git(
    root,
    ["rev-parse", "-q", "--verify", "--end-of-options", `${revision}^{tree}`],
    { allow: [1] },
  );
  if (!resolved) {
    throw new GoalError(
      "not-found",
      `"${revision}" is not a git revision`,
      "Fetch it first: CI clones are often shallow",
    );
  }
  const blobs =
    (await gitList(root, ["--literal-pathspecs", "ls-tree", "-r", "-z", resolved.trim(), "--", ...folders]))
      .map((line) => /^\d+ blob (\w+)\t(.*)$/s.exec(line))
      .filter((match) => match !== null).filter(([, , path]) => wanted(path));
  const { stdout } = await gitBytes(root, ["cat-file", "--batch=%(objectsize)"], {
    input: blobs.map(([, id]) => `${id}\n`).join(""),
  });
  const decoder = new TextDecoder();
  let offset = 0;
  return new Map(blobs.map(([, , path]) => {
    const start = stdout.indexOf(0x0a, offset) + 1;
    const end = start + Number(decoder.decode(stdout.subarray(offset, start)));
    offset = end + 1;
    return [path, decoder.decode(stdout.subarray(start, end))];
  }));
}
