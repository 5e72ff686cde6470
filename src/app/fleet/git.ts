// Git commands that write. Facts about a commit are kept in its message, as trailers.
import { GoalError } from "../../model/base/errors.ts";
import { oneLine } from "../../model/base/text.ts";
import { formatTime } from "../../model/base/time.ts";
import { userGit } from "../../worktree/git.ts";

/** Turns off git's file monitor, automatic maintenance and reuse of recorded conflict resolutions. */
const SETTINGS = [
  "core.fsmonitor=false",
  "core.trustctime=true",
  "maintenance.auto=false",
  "rerere.enabled=false",
];

export interface WriteOptions {
  input?: string;
  env?: Record<string, string>;
  /** Hooks are off unless asked for, since one could change a tree after it was proven. */
  hooks?: boolean;
}

/** Runs git, and gives what it complained of if it failed. */
export async function tryGit(
  cwd: string,
  args: readonly string[],
  { input, env, hooks }: WriteOptions = {},
): Promise<{ output: string; complaint?: string }> {
  const { code, stdout, stderr } = await userGit(cwd, args, {
    input,
    env,
    settings: [
      ...SETTINGS,
      ...hooks ? [] : ["core.hooksPath=/dev/null"],
    ],
    allow: "any",
    // Detached, so that Ctrl-C cannot stop git in the middle of a write and leave a lock behind.
    detached: true,
  });
  const output = stdout.replace(/\n$/, "");
  return code === 0 ? { output } : { output, complaint: stderr.trim() || output || `status ${code}` };
}

export function gitFailure(command: string, complaint: string): GoalError {
  return new GoalError("git-failed", `git ${command} failed: ${complaint}`, "Put that right, then run again");
}

export async function runGit(cwd: string, args: readonly string[], options?: WriteOptions): Promise<string> {
  const { output, complaint } = await tryGit(cwd, args, options);
  if (complaint) throw gitFailure(args[0], complaint);
  return output;
}

/** Runs a command whose `-z` output is a list. */
export async function listGit(cwd: string, args: readonly string[]): Promise<string[]> {
  return (await runGit(cwd, args)).split("\0").filter(Boolean);
}

export async function isAncestor(cwd: string, older: string, newer: string): Promise<boolean> {
  return !(await tryGit(cwd, ["merge-base", "--is-ancestor", older, newer])).complaint;
}

let identity: Promise<Record<string, string>> | undefined;

/** The environment for making commits. Where git knows no name, as in a fresh container, they are made as `goal`. */
export function committerEnv(cwd: string): Promise<Record<string, string>> {
  const standIn = async (role: string) =>
    (await tryGit(cwd, ["var", `GIT_${role}_IDENT`])).complaint
      ? { [`GIT_${role}_NAME`]: "goal", [`GIT_${role}_EMAIL`]: "goal@localhost" }
      : {};
  return identity ??= Promise.all(["AUTHOR", "COMMITTER"].map(standIn)).then((both) =>
    Object.assign({}, ...both)
  );
}

export type Trailers = Record<string, string | undefined>;

export function commitMessage(subject: string, trailers: Trailers = {}): string {
  const lines = Object.entries(trailers).filter(([, value]) => value).map(([key, value]) =>
    `${key}: ${oneLine(value!).replaceAll("\0", "")}\n`
  );
  return `${oneLine(subject)}\n\n${lines.join("")}`;
}

/** Makes a commit that no branch points to yet. */
export async function makeCommit(
  cwd: string,
  tree: string,
  message: string,
  flags: readonly string[] = [],
): Promise<string> {
  return runGit(cwd, ["commit-tree", ...flags, tree], { input: message, env: await committerEnv(cwd) });
}

/** A goal's ID as the last part of a ref name. Git forbids the ending `.lock`, so that is escaped. */
export function refEnding(goalID: string): string {
  return goalID.replace(/\.lock$/, ".lock_");
}

export interface GoalRef {
  goalID: string;
  commit: string;
  time: string;
  trailers: Trailers;
}

/** The refs directly under `folder`, each of which is named after a goal. */
export async function goalRefs(cwd: string, folder: string, ...filters: string[]): Promise<GoalRef[]> {
  const format = "--format=%(refname) %(objectname) %(committerdate:unix)%0a%(trailers:only,unfold)%00";
  const { output } = await tryGit(cwd, ["for-each-ref", format, ...filters, `${folder}/*`]);
  return output.split("\0").slice(0, -1).map((entry) => {
    const [head, ...lines] = entry.trim().split("\n");
    const [name, commit, seconds] = head.split(" ");
    return {
      goalID: name.slice(folder.length + 1).replace(/\.lock_$/, ".lock"),
      commit,
      time: formatTime(new Date(Number(seconds) * 1000)),
      trailers: Object.fromEntries(lines.map((line) => line.split(/: (.*)/s, 2))),
    };
  });
}
