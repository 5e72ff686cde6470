// Where proven work lands: a branch of this clone, or one on a remote.
import { Remote } from "../../backlog/remote.ts";
import { advanceBranch, targetBranch } from "../../git/branch.ts";
import { commitOf, isAncestor } from "../../git/commits.ts";
import { writeGit } from "../../git/git.ts";

export interface Target {
  /** As the user would write it. */
  name: string;
  branch: string;
  remote?: Remote;
  /** The commit that it is at now. */
  tip(): Promise<string>;
}

/** A local branch that does not exist yet starts at the current commit. */
export async function openTarget(root: string, into?: string, remoteName?: string): Promise<Target> {
  if (remoteName !== undefined) {
    const remote = await Remote.open(root, remoteName, into);
    const { name, branch } = remote;
    return { name: `${name}/${branch}`, branch, remote, tip: () => remote.fetch() };
  }
  const branch = await targetBranch(root, into);
  const ref = `refs/heads/${branch}`;
  if (!await commitOf(root, ref)) await writeGit(root, ["update-ref", ref, "HEAD", ""]);
  return { name: branch, branch, tip: () => writeGit(root, ["rev-parse", "--verify", ref]) };
}

/** Brings the local branch up to the remote's, if that takes no merge. Gives false if it is left behind. */
export async function followRemote({ root, branch }: Remote, tip: string): Promise<boolean> {
  const local = await commitOf(root, `refs/heads/${branch}`);
  if (!local || await isAncestor(root, tip, local)) return true;
  return await isAncestor(root, local, tip) && !await advanceBranch(root, branch, local, tip);
}
