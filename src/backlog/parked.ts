// Work that has not landed lies on its goal's branch, and the last commit there says why.
import type { RunResult } from "../../gen/types.ts";
import { commitMessage, type GoalRef, goalRefs, isAncestor, lines, refEnding } from "../git/commits.ts";

export interface Parked {
  goalID: string;
  branch: string;
  commit: string;
  /** Empty for work that is proven. */
  reason: RunResult["reason"];
  message: string;
  question?: string;
  since: string;
  steps: number;
  /** The goal's version on the target when the work stopped. A later one may hold the answer to the question. */
  version?: string;
  /** What people have answered, and the goal's record has yet to get. */
  replies: { message: string; author: string }[];
}

export function goalBranch(goalID: string): string {
  return `goal/${refEnding(goalID)}`;
}

/** The message of the one commit that a proven goal becomes. */
export function provenMessage(goalID: string, title: string): string {
  return commitMessage(title, { Goal: goalID });
}

/** The last message on a branch before it lands as `commit`, by which a fleet recovers after a kill. */
export function landingMessage(goalID: string, commit: string): string {
  return commitMessage(`Prove ${goalID}`, { "Goal-Landing": commit });
}

/** The commit that a branch landed as, if `target` has it. Such a branch is only left over from a kill. */
export async function landedCommit(
  root: string,
  { trailers }: GoalRef,
  target: string,
): Promise<string | undefined> {
  const commit = trailers["Goal-Landing"];
  return commit && await isAncestor(root, commit, target) ? commit : undefined;
}

export function stalledMessage(
  { goalID, reason, message, question, steps }: Pick<Parked, "goalID" | "reason" | "question" | "steps"> & {
    message?: string;
  },
  version: string,
): string {
  return commitMessage(`Keep the unfinished work on ${goalID}`, {
    "Goal-Stalled": reason,
    "Goal-Message": message,
    "Goal-Question": question,
    "Goal-Steps": String(steps),
    "Goal-Version": version,
  });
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

/** The work that `target` has not merged: in this clone, or on a remote as it was last fetched. */
export async function listParked(root: string, remoteName?: string, target = "HEAD"): Promise<Parked[]> {
  const folder = remoteName ? `refs/remotes/${remoteName}/goal` : "refs/heads/goal";
  const refs = await goalRefs(root, folder, `--no-merged=${target}`);
  const landed = await Promise.all(refs.map((ref) => landedCommit(root, ref, target)));
  return refs.filter((_, index) => !landed[index]).map(({ goalID, commit, time, trailers }) => {
    const isProven = trailers.Goal === goalID;
    return {
      goalID,
      branch: goalBranch(goalID),
      commit,
      // A run that is under way, or was killed, has given no reason.
      reason: (trailers["Goal-Stalled"] ?? (isProven ? "" : "Interrupted")) as Parked["reason"],
      message: trailers["Goal-Message"]
        ?? `The work is ${isProven ? "proven, and has not landed" : "unfinished"}`,
      question: trailers["Goal-Question"],
      since: time,
      steps: Number(trailers["Goal-Steps"]) || 0,
      version: trailers["Goal-Version"],
      replies: repliesIn(trailers["Goal-Replies"]),
    };
  });
}

/** A goal's work in git, as the commits before and after it: parked, or else landed on any branch. */
export async function findWork(
  root: string,
  goalID: string,
  remoteName?: string,
): Promise<{ base: string; tip: string; parked?: Parked } | undefined> {
  const parked = (await listParked(root, remoteName)).find((work) => work.goalID === goalID);
  const pattern = `--grep=^Goal: ${goalID.replaceAll(".", "\\.")}$`;
  const [tip] = parked ? [parked.commit] : await lines(root, ["rev-list", "-1", "--branches", pattern]);
  const [base] = tip
    ? await lines(root, parked ? ["merge-base", "HEAD", tip] : ["rev-parse", `${tip}^`])
    : [];
  return base ? { base, tip, parked } : undefined;
}
