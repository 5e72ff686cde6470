// A snapshot keeps a tree as a commit, plus copies of the files that differed from it.
import type { Snapshot } from "../../../gen/types.ts";
import { commitOf, headOf } from "../../git/commits.ts";
import { git } from "../../git/git.ts";
import {
  changedPaths,
  type Listing,
  ownFiles,
  SUBMODULE,
  type Tree,
  withEntries,
} from "../../record/tree/listing.ts";
import { lstat } from "../../system/files.ts";
import { copyFiles } from "./contents.ts";

/** A cache of the last listing, since one command asks for the same commit several times. */
let lastListed: { key: string; files: Listing } | undefined;

/** The files of a commit, given by its ID, as `readTree` would list them in a checkout of it. */
export async function commitListing(root: string, commit: string): Promise<Listing> {
  const key = `${commit} ${root}`;
  const files = lastListed?.key === key ? lastListed.files : await listCommit(root, commit);
  lastListed = { key, files };
  return files;
}

async function listCommit(root: string, commit: string): Promise<Listing> {
  const isOwn = ownFiles(root);
  const files: Listing = new Map();
  const printed = await git(root, ["ls-tree", "-r", "-z", commit]);
  for (const [, mode, id, name] of printed.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g)) {
    const inner = `${root}/${name}`;
    if (mode === SUBMODULE && lstat(`${inner}/.git`) && await commitOf(inner, id)) {
      for (const [file, entry] of await listCommit(inner, id)) files.set(`${name}/${file}`, entry);
    } else if (!isOwn(name)) files.set(name, `${mode} ${id}`);
  }
  return files;
}

function snapshotOf(tree: Tree, commit: string | undefined, committed: Listing): Snapshot {
  const files = changedPaths({ files: committed }, tree).map((path) => ({
    path,
    entry: tree.files.get(path),
  }));
  return { commit, tree: tree.fingerprint, files };
}

/** Takes a snapshot of the tree that lies in `root`. `folder` gives the place for its copies, if any are needed. */
export async function takeSnapshot(root: string, tree: Tree, folder: () => string): Promise<Snapshot> {
  const commit = await headOf(root);
  const snapshot = snapshotOf(tree, commit, commit ? await commitListing(root, commit) : new Map());
  await copyFiles(root, snapshot.files, folder);
  return snapshot;
}

export async function listingOf(root: string, { commit, files }: Omit<Snapshot, "tree">): Promise<Listing> {
  return withEntries(commit ? await commitListing(root, commit) : new Map(), files);
}
