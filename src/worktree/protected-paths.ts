import type { IgnoreFile, Protection } from "../../gen/types.ts";
import { diskListing } from "./disk-listing.ts";
import { lstat } from "./files.ts";
import { gitList, isGitTree } from "./git.ts";
import { type Tree, treeOf } from "./listing.ts";

/**
 * Fingerprints some paths from their bytes, whatever git's index or settings say. The ignore rules are part of
 * the fingerprint, so a new rule cannot hide a new file; `frozen` supplies the old rules to check it against.
 */
export async function readPaths(
  root: string,
  paths: readonly string[],
  frozen?: readonly IgnoreFile[],
): Promise<Tree & { rules: IgnoreFile[] }> {
  const tracked = await isGitTree(root)
    ? await gitList(root, ["--literal-pathspecs", "ls-files", "-z", "--cached", "--", ...paths])
    : [];
  const { files, rules } = diskListing(root, paths, { frozen, followLinks: true });
  // A tracked file counts even if a rule matches it.
  const missed = tracked.filter((path) => !files.has(path) && !lstat(`${root}/${path}`)?.isDirectory);
  for (const [path, entry] of diskListing(root, missed).files) files.set(path, entry);
  return { ...await treeOf(files, `${JSON.stringify(rules)}\0`), rules };
}

export async function isUnchanged(
  root: string,
  { path, ignoreFiles, fingerprint }: Protection,
): Promise<boolean> {
  return (await readPaths(root, [path], ignoreFiles)).fingerprint === fingerprint;
}
