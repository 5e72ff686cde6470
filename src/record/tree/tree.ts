// Today's tree, in git or outside it.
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
} from "./listing.ts";

// The listing of a git work tree. The index supplies the hashes of unchanged files, so only edits are read.

const MOST_ARGUMENTS = 500;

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

export async function gitListing(root: string): Promise<Listing> {
  const indexed = gitList(root, ["ls-files", "-z", "--stage", "-v"]);
  const untracked = gitList(root, ["ls-files", "-z", "--others", "--exclude-standard"]);
  const filtered = filterNames(root).then(async (filters) => {
    const settings = filtersOff(filters);
    const pathspecs = filters.map((name) => `:(attr:filter=${name.replace(/[^\w-]/g, "\\$&")})`);
    const [edited, unfiltered] = await Promise.all([
      gitList(root, ["diff-files", "-z", "--name-only", "--relative", "--ignore-submodules"], { settings }),
      filters.length > 0 ? gitList(root, ["ls-files", "-z", "--", ...pathspecs]) : [],
    ]);
    return { settings, paths: [...edited, ...unfiltered] };
  });

  const isOwn = ownFiles(root);
  const files: Listing = new Map();
  const doubtful = new Set<string>();
  const readIndex = indexed.then((lines) => {
    for (const line of lines) {
      const tab = line.indexOf("\t");
      const path = line.slice(tab + 1);
      if (isOwn(path)) continue;
      files.set(path, line.slice(2, tab - 2));
      // A tag other than H means assume-unchanged, skip-worktree or unmerged, so the index's hash may be wrong.
      if (line[0] !== "H" || line.startsWith(SUBMODULE, 2)) doubtful.add(path);
    }
  });
  const [others, { settings, paths }] = await Promise.all([untracked, filtered, readIndex]);
  for (const path of [...others, ...paths]) if (!isOwn(path)) doubtful.add(path.replace(/\/$/, ""));

  const toHash = new Map<string, string>();
  let algorithm: Algorithm | undefined;
  for (const path of doubtful) {
    const info = lstat(`${root}/${path}`);
    if (!info && path.includes("\ufffd")) {
      throw new GoalError(
        "invalid-input",
        `Cannot fingerprint ${path}: its name is not UTF-8`,
        "Rename, commit or ignore it",
      );
    }
    const recorded = files.get(path);
    files.delete(path);
    if (info?.isFile) toHash.set(path, modeOf(info));
    else if (info?.isSymlink) {
      algorithm ??= (await git(root, ["rev-parse", "--show-object-format"])).trim() as Algorithm;
      const entry = entryOf(`${root}/${path}`, info, algorithm);
      if (entry) files.set(path, entry);
    } else if (lstat(`${root}/${path}/.git`)) {
      for (const [inner, entry] of await gitListing(`${root}/${path}`)) files.set(`${path}/${inner}`, entry);
    } else if (info && recorded?.startsWith(SUBMODULE)) files.set(path, recorded);
  }
  const verbatim = await keepingCrlf(root, [...toHash.keys()]);
  for (const asIs of [false, true]) {
    const group = [...toHash.keys()].filter((path) => verbatim.has(path) === asIs);
    for (const [path, hash] of await hashFiles(root, group, settings, asIs)) {
      files.set(path, `${toHash.get(path)} ${hash}`);
    }
  }
  return files;
}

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
