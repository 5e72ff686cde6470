// Commits and refs. Facts about a commit are kept in its message, as trailers.
import { formatTime } from "../system/clock.ts";
import { oneLine } from "../system/text.ts";
import { git, type GitOptions, isGitTree, tryGit, writeGit } from "./git.ts";

export async function isAncestor(cwd: string, older: string, newer: string): Promise<boolean> {
  return !(await tryGit(cwd, ["merge-base", "--is-ancestor", older, newer])).complaint;
}

let identity: Promise<Record<string, string>> | undefined;

/** The environment for making commits. Where git knows no name, as in a fresh container, they are made as `goal`. */
function committerEnv(cwd: string): Promise<Record<string, string>> {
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
  committerName?: string,
): Promise<string> {
  const env = { ...await committerEnv(cwd), ...committerName && { GIT_COMMITTER_NAME: committerName } };
  return writeGit(cwd, ["commit-tree", ...flags, tree], {
    input: message,
    env,
  });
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

/** The full ID of the commit that `revision` names, if there is one. */
export async function commitOf(cwd: string, revision: string): Promise<string | undefined> {
  const args = ["rev-parse", "-q", "--verify", "--end-of-options", `${revision}^{commit}`];
  return (await git(cwd, args, { allow: "any" })).trim() || undefined;
}

export async function lines(
  root: string,
  args: readonly string[],
  input?: string,
  options?: GitOptions,
): Promise<string[]> {
  return (await git(root, args, { ...options, input, allow: "any" })).split("\n").filter(Boolean);
}

/** The branch that is checked out, if one is. */
export async function branchOf(root: string): Promise<string | undefined> {
  return (await lines(root, ["symbolic-ref", "-q", "--short", "HEAD"]))[0];
}

export async function headOf(root: string): Promise<string | undefined> {
  return await isGitTree(root) ? commitOf(root, "HEAD") : undefined;
}

/** The goals whose latest landing `git revert` has undone, each with the commit that did. It reads recent history only. */
export async function revertedGoals(root: string): Promise<Map<string, string>> {
  const log = await git(root, ["rev-list", "-n1000", "--format=%B%x00", "HEAD", "--"], { allow: "any" });
  const undoneBy = new Map<string, string>();
  const landings = new Map<string, string>();
  for (const entry of log.split("\0")) {
    const [, commit] = /^\n?commit (\w+)/.exec(entry) ?? [];
    const [, goalID] = /^Goal: (\S+)$/m.exec(entry) ?? [];
    if (goalID && !landings.has(goalID)) landings.set(goalID, commit);
    // The newest come first, so a revert that was itself reverted is known by now.
    if (undoneBy.has(commit)) continue;
    for (const [, target] of entry.matchAll(/^This reverts commit (\w+)/gm)) undoneBy.set(target, commit);
  }
  return new Map(
    [...landings].flatMap(([id, commit]) => undoneBy.has(commit) ? [[id, undoneBy.get(commit)!]] : []),
  );
}
