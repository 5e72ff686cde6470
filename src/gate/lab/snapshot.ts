// A snapshot keeps a tree as a commit, plus copies of the files that differed from it.
import path from "path-browserify";
import type { Snapshot } from "../../../gen/types.ts";
import { commitOf, headOf } from "../../git/commits.ts";
import { gitList, isGitTree, readBlobs } from "../../git/git.ts";
import {
  changedPaths,
  idOf,
  type Listing,
  ownFiles,
  SUBMODULE,
  type Tree,
  withEntries,
} from "../../record/tree/listing.ts";
import { lstat, unlessGone } from "../../system/files.ts";
import { mayJudge } from "../ecosystems/files.ts";

/** A larger file is known by its hash alone. A replay that needs it says so. */
const LARGEST_COPY = 32 * 1024 * 1024;
/** Beyond this, only tests are copied. */
const MOST_COPIED = 256 * 1024 * 1024;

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
  for (const line of await gitList(root, ["ls-tree", "-r", "-z", commit])) {
    const [, mode, id, name] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line)!;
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

/** Copies are compressed, so that a search or a replacement across the project does not find them. */
export async function copyFiles(root: string, files: Snapshot["files"], folder: () => string): Promise<void> {
  let [copies, room] = ["", MOST_COPIED];
  for (const { path, entry } of files) {
    const size = lstat(`${root}/${path}`)?.size ?? 0;
    if (!entry || isInstalled(path) || size > LARGEST_COPY || (size > room && !mayJudge(path))) continue;
    room -= size;
    const copy = `${copies ||= folder()}/${idOf(entry)}`;
    const bytes = !lstat(copy)?.size && readContent(`${root}/${path}`);
    if (!bytes) continue;
    Deno.writeFileSync(`${copy}.${Deno.pid}`, await piped(bytes, new CompressionStream("gzip")), {
      mode: 0o600,
    });
    Deno.renameSync(`${copy}.${Deno.pid}`, copy);
  }
}

async function piped(
  bytes: Uint8Array,
  stream: CompressionStream | DecompressionStream,
): Promise<Uint8Array> {
  return new Uint8Array(
    await new Response(new Blob([bytes as BlobPart]).stream().pipeThrough(stream)).arrayBuffer(),
  );
}

/** Copies are not synced, so a power cut may damage one. Its checksum then fails, and it counts as missing. */
async function readCopy(copy: string | undefined): Promise<Uint8Array | undefined> {
  const bytes = copy ? readContent(copy) : undefined;
  return bytes?.length
    ? await piped(bytes, new DecompressionStream("gzip")).catch(() => undefined)
    : undefined;
}

/** Whether a file is an installed dependency that nothing ignores. Vendored code is the project's own. */
export function isInstalled(path: string): boolean {
  return /(?:^|\/)(?:node_modules|site-packages)\//.test(path);
}

/** A file's bytes, or a symlink's target, as git would store it. */
export function readContent(file: string): Uint8Array | undefined {
  const info = lstat(file);
  if (info?.isSymlink) return new TextEncoder().encode(Deno.readLinkSync(file));
  return info?.isFile ? unlessGone(() => Deno.readFileSync(file)) : undefined;
}

export async function listingOf(root: string, { commit, files }: Omit<Snapshot, "tree">): Promise<Listing> {
  return withEntries(commit ? await commitListing(root, commit) : new Map(), files);
}

/** Finds the content of files in earlier trees: among the snapshots' copies, or in git. */
export class Contents {
  private readonly made = new Map<string, Uint8Array>();

  constructor(private readonly root: string, private readonly folders: readonly string[]) {}

  /** Remembers content that exists nowhere else, and gives its entry. */
  add(mode: string, bytes: Uint8Array): string {
    const id = `made-${this.made.size}`;
    this.made.set(id, bytes);
    return `${mode} ${id}`;
  }

  /** The content of as many of `files` as can be found, by path. */
  async read(files: Listing): Promise<Map<string, Uint8Array>> {
    const found = new Map<string, Uint8Array>();
    const byRepository = new Map<string, string[]>();
    for (const [file, entry] of files) {
      const id = idOf(entry);
      const copy = this.folders.map((folder) => `${folder}/${id}`).find((it) => lstat(it)?.size);
      const bytes = this.made.get(id) ?? await readCopy(copy);
      if (bytes) found.set(file, bytes);
      else {
        const repository = this.repositoryOf(file);
        if (!byRepository.has(repository)) byRepository.set(repository, []);
        byRepository.get(repository)!.push(file);
      }
    }
    for (const [repository, names] of byRepository) {
      if (!await isGitTree(repository)) continue;
      const blobs = await readBlobs(repository, names.map((name) => idOf(files.get(name)!)));
      for (const name of names) {
        const bytes = blobs.get(idOf(files.get(name)!));
        if (bytes) found.set(name, bytes);
      }
    }
    return found;
  }

  private repositoryOf(file: string): string {
    let folder = path.dirname(`${this.root}/${file}`);
    while (folder !== this.root && !lstat(`${folder}/.git`)) folder = path.dirname(folder);
    return folder;
  }
}
