import { git, isGitTree } from "../../git/git.ts";
import { isOwnOutput } from "../../system/files.ts";
import { gitListing } from "./git-listing.ts";
import { changedPaths, type Tree, treeOf } from "./listing.ts";

/** The content and mode of every tracked or unignored file, goal records aside. */
export async function readTree(root: string): Promise<Tree> {
  if (await isGitTree(root)) return treeOf(await gitListing(root));
  const { diskListing } = await import("./disk-listing.ts");
  return treeOf(diskListing(root, ["."]).files);
}

/** Whether the files in `folder`, which is relative to `root`, are left out of the tree. */
export async function isIgnoredFolder(root: string, folder: string): Promise<boolean> {
  if (await isGitTree(root)) return !!await git(root, ["check-ignore", "--", folder], { allow: "any" });
  const { diskListing } = await import("./disk-listing.ts");
  const holdsFiles = (from: string) =>
    [...diskListing(root, [from]).files.keys()].some((it) => it.startsWith(`${folder}/`));
  return holdsFiles(folder) && !holdsFiles(".");
}

/** The present tree, and the paths in which it differs from `before`. Where this process prints does not count. */
export async function changedSince(root: string, before: Tree): Promise<{ tree: Tree; paths: string[] }> {
  const tree = await readTree(root);
  const paths = tree.fingerprint === before.fingerprint ? [] : changedPaths(before, tree);
  return { tree, paths: paths.filter((path) => !isOwnOutput(`${root}/${path}`)) };
}
