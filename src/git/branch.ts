// Moving a local branch, which the user may have checked out and be working on.
import pLimit from "p-limit";
import { GoalError } from "../system/errors.ts";
import { commitOf } from "./commits.ts";
import { tryGit, writeGit } from "./git.ts";

const inTurn = pLimit(1);

/** Runs `action` while no other fleet in this repository does. Two merges at once into one checkout would mix their files. */
function alone<T>(root: string, action: () => Promise<T>): Promise<T> {
  return inTurn(async () => {
    const lock = Deno.openSync(
      await writeGit(root, ["rev-parse", "--path-format=absolute", "--git-common-dir"]),
    );
    return lock.lock(true).then(action).finally(() => lock.close());
  });
}

/** The branch to land on: the one that was named, or else the current one. */
export async function targetBranch(root: string, named?: string): Promise<string> {
  if (named !== undefined) {
    if (!(await tryGit(root, ["check-ref-format", `refs/heads/${named}`])).complaint) return named;
    throw new GoalError("usage", `"${named}" cannot be the name of a branch`, "Check --into");
  }
  const { output } = await tryGit(root, ["symbolic-ref", "-q", "HEAD"]);
  if (output) return output.replace("refs/heads/", "");
  throw new GoalError(
    "usage",
    "No branch is checked out",
    "Switch to one, or name the target with --into BRANCH",
  );
}

/**
 * Moves a branch from `from` to its descendant `to`, and gives git's complaint if it could not. Where the branch is
 * checked out its files follow, unless that would overwrite anything uncommitted, ignored files included.
 */
export function advanceBranch(
  root: string,
  branch: string,
  from: string,
  to: string,
): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  return alone(root, async () => {
    const checkout = await writeGit(root, ["for-each-ref", "--format=%(worktreepath)", ref]);
    if (checkout) {
      if (await commitOf(root, ref) !== from) return `${branch} has moved`;
      // A fast-forward merge updates the files, and fails if the branch has moved meanwhile.
      const flags = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
      return (await tryGit(checkout, ["merge", "-q", ...flags, "--no-verify-signatures", to], {
        detached: true,
      })).complaint;
    }
    // A branch in the middle of a rebase is not listed as checked out, but a fetch refuses to move it.
    return (await tryGit(root, ["fetch", "-q", "--dry-run", ".", `${to}:${ref}`])).complaint
      ?? (await tryGit(root, ["update-ref", "-m", "goal: land", ref, to, from])).complaint;
  });
}
