// Where proven work lands: a branch of this clone, or one on a remote.
import { goalBranch } from "../../backlog/parked.ts";
import type { HeldClaim } from "../../backlog/remote-claims.ts";
import type { Remote } from "../../backlog/remote.ts";
import { advanceBranch, targetBranch } from "../../git/branch.ts";
import { commitOf, isAncestor } from "../../git/commits.ts";
import { tryGit, writeGit } from "../../git/git.ts";

export interface Swap {
  goalID: string;
  from: string;
  to: string;
  worktree: string;
  claim?: HeldClaim;
}

export interface Target {
  /** As the user would write it. */
  name: string;
  remote?: Remote;
  /** The commit that it is at now. */
  tip(): Promise<string>;
  /** Moves it, if it is still at `from`. Otherwise gives the complaint. */
  swap(swap: Swap): Promise<string | undefined>;
}

/** A branch that does not exist yet starts at the current commit. */
export async function localTarget(root: string, named?: string): Promise<Target> {
  const name = await targetBranch(root, named);
  const ref = `refs/heads/${name}`;
  if (!await commitOf(root, ref)) await writeGit(root, ["update-ref", ref, "HEAD", ""]);
  return {
    name,
    tip: () => writeGit(root, ["rev-parse", "--verify", ref]),
    swap: ({ from, to }) => advanceBranch(root, name, from, to),
  };
}

export function remoteTarget(remote: Remote): Target {
  return {
    name: `${remote.name}/${remote.branch}`,
    remote,
    tip: () => remote.fetch(),
    async swap({ goalID, from, to, worktree, claim }) {
      const parked = await remote.fetched(goalBranch(goalID));
      const complaint = await claim!.release([
        { ref: `refs/heads/${remote.branch}`, from, to },
        ...parked ? [{ ref: `refs/heads/${goalBranch(goalID)}`, from: parked }] : [],
      ], worktree);
      // The push may have gone through, and only its answer have been lost.
      const arrived = !complaint || await isAncestor(remote.root, to, (await remote.fetched(remote.branch))!);
      return arrived ? undefined : complaint;
    },
  };
}

/** For `--no-land`: the proven commit becomes the goal's own branch, and the target stays where it is. */
export function withoutLanding(target: Target): Target {
  return {
    ...target,
    async swap({ goalID, to, worktree, claim }) {
      const ref = `refs/heads/${goalBranch(goalID)}`;
      return await claim?.release([{ ref, to }], worktree)
        ?? (await tryGit(worktree, ["update-ref", ref, to])).complaint;
    },
  };
}

/** Brings the local branch up to the remote's, if that takes no merge. Gives false if it is left behind. */
export async function followRemote({ root, branch }: Remote, tip: string): Promise<boolean> {
  const local = await commitOf(root, `refs/heads/${branch}`);
  if (!local || await isAncestor(root, tip, local)) return true;
  return await isAncestor(root, local, tip) && !await advanceBranch(root, branch, local, tip);
}
