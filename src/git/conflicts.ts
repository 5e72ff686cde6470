// What git has left in conflict. Only the index is asked, since a squash or a stash leaves no other trace.
import { git, gitList, writeGit } from "./git.ts";

/** The blobs of one file: the common ancestor's, ours and theirs. A side that lacks the file has none. */
export type Stages = [base?: string, ours?: string, theirs?: string];

/** The files in conflict, by path. With `resolved`, those that were in conflict until `git add` instead. */
export async function conflictedFiles(root: string, resolved = false): Promise<Map<string, Stages>> {
  const files = new Map<string, Stages>();
  for (const entry of await gitList(root, ["ls-files", "-z", resolved ? "--resolve-undo" : "--unmerged"])) {
    const [, blob, stage, path] = /^\d+ (\w+) (\d)\t(.*)$/s.exec(entry)!;
    const stages = files.get(path) ?? [];
    stages[Number(stage) - 1] = blob;
    files.set(path, stages);
  }
  return files;
}

/** A commit, or a stash, in which the file at `path` is `blob`. */
export async function commitHolding(root: string, path: string, blob: string): Promise<string | undefined> {
  const holds = async (commit: string) =>
    (await git(root, ["rev-parse", "-q", "--verify", `${commit}:./${path}`], { allow: "any" })).trim()
    === blob;
  if (await holds("HEAD")) return "HEAD";
  // What is being merged or picked need not be on any branch.
  const incoming = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "FETCH_HEAD", "MERGE_AUTOSTASH"];
  const search = [
    "--full-history",
    "-m",
    "--no-renames",
    `--find-object=${blob}`,
    "-1",
    "--no-patch",
    "--format=%H %P",
  ];
  const args = [
    "--literal-pathspecs",
    "log",
    ...search,
    "--ignore-missing",
    "--all",
    "--reflog",
    ...incoming,
    "--",
    path,
  ];
  // The commit that is found either brought the blob, or replaced the one in a parent.
  for (
    const commit
      of (await git(root, args, { settings: ["log.follow=false", "log.showSignature=false"] })).match(/\w+/g)
        ?? []
  ) {
    if (await holds(commit)) return commit;
  }
}

/** Makes the index say of each path what the work tree says, which also ends its conflict. */
export async function stage(root: string, paths: Iterable<string>): Promise<void> {
  const input = [...paths].map((path) => `${path}\0`).join("");
  await writeGit(root, ["update-index", "--add", "--remove", "-z", "--stdin"], { input });
}
