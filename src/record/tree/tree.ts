// Today's tree, in git or outside it.
import type { FileEntry } from "../../../gen/types.ts";
import { filterNames, filtersOff, git, gitList, isGitTree } from "../../git/git.ts";
import { GoalError } from "../../system/errors.ts";
import { isOwnOutput, lstat, startOf } from "../../system/files.ts";
import {
  type Algorithm,
  changedPaths,
  entryOf,
  type Listing,
  modeOf,
  ownFiles,
  SUBMODULE,
  type Tree,
  treeOf,
  withEntries,
} from "./listing.ts";

// The listing of a git work tree. The index supplies the hashes of unchanged files, so only edits are read.

const MOST_ARGUMENTS = 500;
/** Git hashes a large file in flat memory, and does not compress what it will throw away. */
const STREAMING = ["core.bigFileThreshold=16m", "pack.compression=0"];

/** Hashes by path. Git does the hashing, so that line ends convert as they will when the file is committed. */
async function hashFiles(
  root: string,
  paths: readonly string[],
  settings: readonly string[],
  asIs: boolean,
): Promise<Map<string, string>> {
  const hashes = new Map<string, string>();
  const args = ["hash-object", "--stdin-paths", ...asIs ? ["--no-filters"] : []];
  const quoted = (path: string) =>
    `"${`${root}/${path}`.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`;
  for (let pending = paths; pending.length > 0;) {
    const input = pending.map(quoted).join("");
    const found = (await git(root, args, { input, settings, allow: [128] })).split("\n").slice(0, -1);
    found.forEach((hash, index) => hashes.set(pending[index], hash));
    // Git stops at the first file that it cannot read. One that has vanished is no part of the tree.
    const [unread, ...rest] = pending.slice(found.length);
    if (unread !== undefined && lstat(`${root}/${unread}`)) {
      await git(root, args, { input: quoted(unread), settings }).then(
        (hash) => hashes.set(unread, hash.trim()),
        (error) => {
          if (!/No such file/.test(error.message)) throw error;
        },
      );
    }
    pending = rest;
  }
  return hashes;
}

/** The files committed with CRLF. Git leaves them unconverted, so they must be hashed without filters. */
async function keepingCrlf(root: string, paths: readonly string[]): Promise<Set<string>> {
  if (!paths.some((path) => startOf(`${root}/${path}`, 8192).includes("\r"))) return new Set();
  const lines = await gitList(root, [
    "--literal-pathspecs",
    "ls-files",
    "-z",
    "--eol",
    "--",
    ...paths.length > MOST_ARGUMENTS ? [] : paths,
  ]);
  return new Set(
    lines.flatMap((line) =>
      /^i\/(?:crlf|mixed) .* attr\/(?:text=auto[^\t]*| *)\t(.*)$/s.exec(line)?.slice(1) ?? []
    ),
  );
}

/** What git's index says. */
interface Index {
  printed: string;
  files: Listing;
  /** The files for which it may be wrong, although git sees no edit. */
  doubtful: string[];
}

const INDEX_ENTRY =
  /(\S) (\d+ \w+) \d\t([^\0]*)\0(?:  ctime: (\d+).*\n  mtime: (\d+).*\n.*\n.*\n  size: (\d+))?/g;
const MOST_BACKDATED = 100;
const LARGEST_BACKDATED = 1024 * 1024;

async function readIndex(root: string, known?: Index): Promise<Index> {
  const printed = await git(root, ["ls-files", "-z", "--stage", "-v", "--debug"]);
  if (printed === known?.printed) return known;
  const index: Index = { printed, files: new Map(), doubtful: [] };
  const backdated: [path: string, changed: number][] = [];
  for (const [, tag, entry, path, changed, modified, size] of printed.matchAll(INDEX_ENTRY)) {
    index.files.set(path, entry);
    // A tag other than H means assume-unchanged, skip-worktree or unmerged.
    if (tag !== "H" || entry.startsWith(SUBMODULE)) index.doubtful.push(path);
    else if (changed !== modified && +size <= LARGEST_BACKDATED) backdated.push([path, +changed]);
  }
  // Git compares times to the second. If a file's time is put back, it misses an edit in the second of the last one.
  index.doubtful.push(
    ...backdated.sort((a, b) => b[1] - a[1]).slice(0, MOST_BACKDATED).map(([path]) => path),
  );
  return index;
}

/** The index, and how the files differ from it. */
async function readWorkTree(root: string, known?: Index): Promise<{ index: Index; edits: FileEntry[] }> {
  const filtered = filterNames(root).then(async (filters) => {
    const settings = [...filtersOff(filters), ...STREAMING];
    const pathspecs = filters.map((name) => `:(attr:filter=${name.replace(/[^\w-]/g, "\\$&")})`);
    const [edited, unfiltered] = await Promise.all([
      gitList(root, ["diff-files", "-z", "--name-only", "--relative", "--ignore-submodules"], { settings }),
      filters.length > 0 ? gitList(root, ["ls-files", "-z", "--", ...pathspecs]) : [],
    ]);
    return { settings, paths: [...edited, ...unfiltered] };
  });
  const [index, untracked, { settings, paths }] = await Promise.all([
    readIndex(root, known),
    gitList(root, ["ls-files", "-z", "--others", "--exclude-standard"]),
    filtered,
  ]);
  const isOwn = ownFiles(root);
  const edits: FileEntry[] = [...index.files.keys()].filter(isOwn).map((path) => ({ path }));
  const doubtful = [...index.doubtful, ...untracked, ...paths].filter((path) => !isOwn(path));

  const toHash = new Map<string, string>();
  let algorithm: Algorithm | undefined;
  for (const path of new Set(doubtful.map((it) => it.replace(/\/$/, "")))) {
    const info = lstat(`${root}/${path}`);
    if (!info && path.includes("\ufffd")) {
      // Deno cannot open such a name, so the index must be believed.
      if (!paths.includes(path) && index.files.has(path)) continue;
      throw new GoalError(
        "invalid-input",
        `Cannot fingerprint ${path}: its name is not UTF-8`,
        "Rename, commit or ignore it",
      );
    }
    const isUnfilled = info?.isDirectory && !lstat(`${root}/${path}/.git`);
    if (isUnfilled && index.files.get(path)?.startsWith(SUBMODULE)) continue;
    edits.push({ path });
    if (info?.isFile) toHash.set(path, modeOf(info));
    else if (info?.isSymlink) {
      algorithm ??= (await git(root, ["rev-parse", "--show-object-format"])).trim() as Algorithm;
      edits.push({ path, entry: entryOf(`${root}/${path}`, info, algorithm) });
    } else if (info?.isDirectory && !isUnfilled) {
      const inner = await readWorkTree(`${root}/${path}`);
      for (const [file, entry] of withEntries(inner.index.files, inner.edits)) {
        edits.push({ path: `${path}/${file}`, entry });
      }
    }
  }
  const verbatim = await keepingCrlf(root, [...toHash.keys()]);
  for (const asIs of [false, true]) {
    const group = [...toHash.keys()].filter((path) => verbatim.has(path) === asIs);
    for (const [path, hash] of await hashFiles(root, group, settings, asIs)) {
      edits.push({ path, entry: `${toHash.get(path)} ${hash}` });
    }
  }
  return { index, edits };
}

/** What each root's last tree was made from. One command reads a tree several times, and hashing a large one is slow. */
const lastRead = new Map<string, { index: Index; edits: string; tree: Tree }>();

/** The content and mode of every tracked or unignored file, goal records aside. */
export async function readTree(root: string): Promise<Tree> {
  const began = performance.now();
  return Object.assign(await listTree(root), { readMs: performance.now() - began });
}

async function listTree(root: string): Promise<Tree> {
  if (!await isGitTree(root)) {
    return treeOf((await import("./disk-listing.ts")).diskListing(root, ["."]).files);
  }
  const last = lastRead.get(root);
  const { index, edits } = await readWorkTree(root, last?.index);
  const key = JSON.stringify(edits);
  if (last?.index === index && last.edits === key) return last.tree;
  const tree = treeOf(withEntries(index.files, edits));
  for (const other of lastRead.keys()) if (!lstat(other)) lastRead.delete(other);
  lastRead.set(root, { index, edits: key, tree });
  return tree;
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
