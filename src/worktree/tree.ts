import { gitListing } from "./git-listing.ts";
import { git, isGitTree } from "./git.ts";
import { type Tree, treeOf } from "./listing.ts";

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
