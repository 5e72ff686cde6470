// Merging the target into a goal's saved work.
import { commitMessage, commitOf, committerEnv } from "../../git/commits.ts";
import { gitFailure, gitList, tryGit, writeGit } from "../../git/git.ts";
import type { GoalWorktree } from "./worktree.ts";

/** The last line of a conflict from one of our merges, which name the other side by its commit. */
const CONFLICT_END = "^>{7} [0-9a-f]{40,}";

/**
 * Merges a commit, and gives the files that conflict. They are committed with their markers, since an agent in a
 * sandbox can edit files but cannot use the index. `settle` sees the conflicts first.
 */
export async function mergeInto(
  worktree: GoalWorktree,
  commit: string,
  settle: () => Promise<unknown>,
): Promise<string[]> {
  const top = worktree.path;
  const flags = ["-q", "--no-ff", "--no-edit", "--no-gpg-sign", "--no-autostash", "--no-verify-signatures"];
  const { complaint } = await tryGit(top, ["merge", ...flags, commit], { env: await committerEnv(top) });
  if (!complaint) return [];
  if (!await commitOf(top, "MERGE_HEAD")) throw gitFailure("merge", complaint);
  await settle();
  const conflicts = await gitList(top, ["diff", "-z", "--name-only", "--diff-filter=U"]);
  await worktree.save(commitMessage(`Merge commit ${commit}`), commit);
  return conflicts;
}

/** The files that differ from `tip` and still hold the markers of one of our merges. */
export async function markedFiles(top: string, tip: string): Promise<string[]> {
  const flags = ["-r", "-z", "--name-only", "--diff-filter=AM", `-G${CONFLICT_END}`];
  const suspects = await gitList(top, ["diff-tree", ...flags, tip, "HEAD"]);
  return suspects.filter((file) =>
    new RegExp(CONFLICT_END, "m").test(Deno.readTextFileSync(`${top}/${file}`))
  );
}

/** The commit of the target that the work began from. Later ones came in as the second parents of merges. */
export async function forkPoint(top: string, tip: string): Promise<string> {
  const own = await writeGit(top, ["rev-list", "--first-parent", `${tip}..HEAD`]);
  return writeGit(top, ["rev-parse", own ? `${own.split("\n").at(-1)}^` : "HEAD"]);
}
