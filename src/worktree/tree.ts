import { gitListing } from "./git-listing.ts";
import { isGitTree } from "./git.ts";
import { type Tree, treeOf } from "./listing.ts";

/** The content and mode of every tracked or unignored file, goal records aside. */
export async function readTree(root: string): Promise<Tree> {
  if (await isGitTree(root)) return treeOf(await gitListing(root));
  const { diskListing } = await import("./disk-listing.ts");
  return treeOf(diskListing(root, ["."]).files);
}
