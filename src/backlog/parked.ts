// Work that has not landed lies on its goal's branch, and the trailers of the last commit there say why.
import type { RunResult } from "../../gen/types.ts";
import {
  commitOf,
  type GoalRef,
  goalRefs,
  isAncestor,
  lines,
  refEnding,
  type Trailers,
} from "../git/commits.ts";
import { tryGit } from "../git/git.ts";

export interface Parked {
  goalID: string;
  branch: string;
  commit: string;
  /** The branch that it is meant to land on. */
  target?: string;
  /** The remote that has that branch, as the clone that parked it names it. */
  targetRemote?: string;
  reason: Exclude<RunResult["reason"], ""> | "Proven";
  message: string;
  question?: string;
  /** The header of the round that left it for a person, if it was pushed. */
  round?: string;
  /** New files that are too large to commit unless a person approves. They lie in the goal's workplace. */
  large: string[];
  since: string;
  steps: number;
  /** The goal's version on the target when the work stopped. A later one may hold the answer to the question. */
  version?: string;
  /** What people have answered, and the goal's record has yet to get. */
  replies: { message: string; author: string }[];
}

/** A goal's work is the difference between two commits. */
export interface WorkRange {
  base: string;
  tip: string;
  /** Absent once it has landed. */
  parked?: Parked;
}

/** The committer of the commits on a goal's branch that are ours to replace. Amending or rebasing one makes it a person's. */
export const OUR_NAME = "goal run";

export function goalBranch(goalID: string): string {
  return `goal/${refEnding(goalID)}`;
}

export function stallTrailers(result: RunResult, version: string, large: readonly string[]): Trailers {
  return {
    "Goal-Stalled": result.reason,
    "Goal-Message": result.message,
    "Goal-Question": result.question,
    "Goal-Large": large.map((it) => it.replace(/[%\s]/g, encodeURIComponent)).join(" "),
    "Goal-Steps": String(result.steps),
    "Goal-Version": version,
  };
}

/** The newest value of a trailer among `revisions`. */
export async function latestTrailer(
  root: string,
  key: string,
  ...revisions: string[]
): Promise<string | undefined> {
  const format = `--format=%(trailers:key=${key},valueonly)`;
  return (await lines(root, ["log", "--no-show-signature", "--first-parent", format, ...revisions, "--"]))[0];
}

/** The commit that the work on a branch is a patch from. The target may have dropped it since. */
export async function baseOf(root: string, commit: string, target: string): Promise<string> {
  const [[shared], noted] = await Promise.all([
    lines(root, ["merge-base", commit, target]),
    latestTrailer(root, "Goal-Base", commit, `^${target}`),
  ]);
  if (!noted || noted === shared || !await isAncestor(root, noted, commit)) return shared ?? target;
  // A person may have rebased the branch, or merged the target in.
  return shared && await isAncestor(root, noted, shared) ? shared : noted;
}

/** The newest of `revisions` that landed the goal. A squash merge may have indented the trailer. */
export async function landedCommit(
  root: string,
  goalID: string,
  ...revisions: string[]
): Promise<string | undefined> {
  const grep = `--grep=^ *Goal: ${goalID.replaceAll(".", "\\.")} *$`;
  return (await lines(root, ["rev-list", "-1", "--basic-regexp", grep, ...revisions, "--"]))[0];
}

/** Whether the target has the goal's work, however it was merged. */
export async function hasLanded(root: string, ref: GoalRef, target: string): Promise<boolean> {
  const { goalID, commit, trailers } = ref;
  if (await landedCommit(root, goalID, target, `^${commit}`)) return true;
  if (trailers.Goal !== goalID) return false;
  const [merged, [tree]] = await Promise.all([
    tryGit(root, ["merge-tree", "--write-tree", target, commit]),
    lines(root, ["rev-parse", `${target}^{tree}`]),
  ]);
  return merged.output === tree;
}

/** Anybody who can push may have written the trailer. */
function repliesIn(trailer = "[]"): Parked["replies"] {
  try {
    return JSON.parse(trailer).map(({ message, author }: never) => ({
      message: `${message}`,
      author: `${author}`,
    }));
  } catch {
    return [];
  }
}

function toParked({ goalID, commit, time, trailers }: GoalRef): Parked {
  const isProven = trailers.Goal === goalID;
  return {
    goalID,
    branch: goalBranch(goalID),
    commit,
    target: trailers["Goal-Target"],
    targetRemote: trailers["Goal-Remote"],
    // A run that is under way, or was killed, has given no reason.
    reason: (trailers["Goal-Stalled"] ?? (isProven ? "Proven" : "Interrupted")) as Parked["reason"],
    message: trailers["Goal-Message"]
      ?? `The work is ${isProven ? "proven, and has not landed" : "unfinished"}`,
    question: trailers["Goal-Question"],
    round: trailers["Goal-Round"],
    large: trailers["Goal-Large"]?.split(" ").map(decodeURIComponent) ?? [],
    since: time,
    steps: Number(trailers["Goal-Steps"]) || 0,
    version: trailers["Goal-Version"],
    replies: repliesIn(trailers["Goal-Replies"]),
  };
}

const branchesOf = (remote?: string) => remote ? `refs/remotes/${remote}/goal` : "refs/heads/goal";

/**
 * The work that has not landed: in this clone, or on a remote as it was last fetched. Without a `target`, each branch
 * is held against the one that it is meant for.
 */
export async function listParked(root: string, remote?: string, target?: string): Promise<Parked[]> {
  const refs = await goalRefs(root, branchesOf(remote), ...target ? [`--no-merged=${target}`] : []);
  const isWaiting = await Promise.all(refs.map(async (ref) => {
    const against = target ?? await targetOf(root, ref, remote);
    return !(!target && await isAncestor(root, ref.commit, against)) && !await hasLanded(root, ref, against);
  }));
  return refs.filter((_, index) => isWaiting[index]).map(toParked);
}

async function targetOf(root: string, { commit }: GoalRef, remote?: string): Promise<string> {
  const name = await latestTrailer(root, "Goal-Target", "-20", commit);
  const ref = remote ? `refs/remotes/${remote}/${name}` : `refs/heads/${name}`;
  return name && (await lines(root, ["rev-parse", "-q", "--verify", ref]))[0] || "HEAD";
}

/** A goal's work, parked or landed, whichever branch is checked out. */
export async function findWork(
  root: string,
  goalID: string,
  remote?: string,
): Promise<WorkRange | undefined> {
  const ref = (await goalRefs(root, branchesOf(remote))).find((it) => it.goalID === goalID);
  const target = ref && await targetOf(root, ref, remote);
  if (target && !await isAncestor(root, ref.commit, target) && !await hasLanded(root, ref, target)) {
    return { base: await baseOf(root, ref.commit, target), tip: ref.commit, parked: toParked(ref) };
  }
  const branches = ["--exclude=goal/*", "--branches", "--exclude=*/goal/*", "--remotes"];
  const tip = await landedCommit(root, goalID, "HEAD") ?? await landedCommit(root, goalID, ...branches);
  if (!tip) return undefined;
  // A branch of ours that was merged whole may have people's commits beneath its last.
  const isBranch =
    (await lines(root, ["log", "-1", "--no-show-signature", "--format=%cn", tip]))[0] === OUR_NAME;
  const start = isBranch && await latestTrailer(root, "Goal-Base", "-1", tip) || `${tip}^`;
  const base = await commitOf(root, start) ?? await commitOf(root, `${tip}^`);
  return base ? { base, tip } : undefined;
}
