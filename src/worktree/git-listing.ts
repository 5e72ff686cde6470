// The listing of a git work tree. The index supplies the hashes of unchanged files, so only edits are read.
import { GoalError } from "../model/base/errors.ts";
import { lstat, startOf } from "./files.ts";
import { git, gitList } from "./git.ts";
import { blobID, type Listing, modeOf, ownFiles } from "./listing.ts";

const SUBMODULE = "160000";
const MOST_ARGUMENTS = 500;

/** Clean filters are programs, which reading must not run. Their files are hashed as they lie on disk. */
async function filterNames(root: string): Promise<string[]> {
  const keys = await gitList(root, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."], {
    allow: [1],
  });
  return [...new Set(keys.map((key) => key.slice("filter.".length, key.lastIndexOf("."))))];
}

async function hashFiles(
  root: string,
  paths: readonly string[],
  settings: readonly string[],
  asIs: boolean,
): Promise<string[]> {
  if (paths.length === 0) return [];
  // Git does the hashing, so that line ends convert as they will when the file is committed.
  const input = paths.map((path) =>
    `"${`${root}/${path}`.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`
  ).join("");
  return (await git(root, ["hash-object", "--stdin-paths", ...asIs ? ["--no-filters"] : []], {
    input,
    settings,
  })).split("\n");
}

/** Automatic conversion spares a file that was committed with CRLF, but `hash-object` does not look at the index. */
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
    const settings = filters.flatMap((name) =>
      ["clean=", "process=", "required=false"].map((it) => `filter.${name}.${it}`)
    );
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
      // Any tag but H marks a file that git was told not to look at, or one in a merge.
      if (line[0] !== "H" || line.startsWith(SUBMODULE, 2)) doubtful.add(path);
    }
  });
  const [others, { settings, paths }] = await Promise.all([untracked, filtered, readIndex]);
  for (const path of [...others, ...paths]) if (!isOwn(path)) doubtful.add(path.replace(/\/$/, ""));

  const toHash = new Map<string, string>();
  let algorithm: "sha1" | "sha256" | undefined;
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
      algorithm ??= (await git(root, ["rev-parse", "--show-object-format"])).trim() as "sha1" | "sha256";
      files.set(path, `${modeOf(info)} ${blobID(`${root}/${path}`, info, algorithm)}`);
    } else if (lstat(`${root}/${path}/.git`)) {
      for (const [inner, entry] of await gitListing(`${root}/${path}`)) files.set(`${path}/${inner}`, entry);
    } else if (info && recorded?.startsWith(SUBMODULE)) files.set(path, recorded);
  }
  const verbatim = await keepingCrlf(root, [...toHash.keys()]);
  for (const asIs of [false, true]) {
    const group = [...toHash.keys()].filter((path) => verbatim.has(path) === asIs);
    const hashes = await hashFiles(root, group, settings, asIs);
    group.forEach((path, index) => files.set(path, `${toHash.get(path)} ${hashes[index]}`));
  }
  return files;
}
