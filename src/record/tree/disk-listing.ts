// The listing of files as they lie on disk, for trees outside git and for protected paths.
import ignore from "ignore";
import type { IgnoreFile, Protection } from "../../../gen/types.ts";
import { gitList, isGitTree } from "../../git/git.ts";
import { entriesOf, lstat, realPath } from "../../system/files.ts";
import { sortedBy, withLf } from "../../system/text.ts";
import { STATE_FOLDER } from "../../system/workspace.ts";
import { entryOf, type Listing, ownFiles, type Tree, treeOf } from "./listing.ts";

/** What personal ignore files usually hide. Those differ between machines, so they cannot be used here. */
const LITTER = /^(\.DS_Store|Thumbs\.db|\..*\.sw[a-p]|.*~)$/;

interface Rules {
  text: string;
  matcher: ReturnType<typeof ignore>;
}

export interface DiskListing {
  files: Listing;
  /** The ignore files that were applied. */
  rules: IgnoreFile[];
}

/** Lists `paths`, which count even if they are ignored. `frozen` replaces the ignore files on disk. */
export function diskListing(
  root: string,
  paths: readonly string[],
  { frozen, followLinks }: { frozen?: readonly IgnoreFile[]; followLinks?: boolean } = {},
): DiskListing {
  const isOwn = ownFiles(root);
  const files: Listing = new Map();
  const rules = new Map<string, Rules | undefined>();
  const join = (folder: string, name: string) => folder === "." ? name : `${folder}/${name}`;

  function rulesIn(folder: string): Rules | undefined {
    if (!rules.has(folder)) {
      const file = join(folder, ".gitignore");
      const text = frozen
        ? frozen.find((it) => it.folder === folder)?.rules
        : lstat(`${root}/${file}`)?.isFile && !isOwn(file)
          && withLf(Deno.readTextFileSync(`${root}/${file}`));
      rules.set(folder, text ? { text, matcher: ignore({ ignorecase: false }).add(text) } : undefined);
    }
    return rules.get(folder);
  }

  /** As in git, the innermost ignore file that mentions a path decides. */
  function isIgnored(path: string, isFolder: boolean): boolean {
    const parts = path.split("/");
    for (let depth = parts.length - 1; depth >= 0; depth--) {
      const inner = parts.slice(depth).join("/") + (isFolder ? "/" : "");
      const verdict = rulesIn(parts.slice(0, depth).join("/") || ".")?.matcher.test(inner);
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    }
    return false;
  }

  /** A link's target inside the workspace is covered too, or writing through the link would change nothing. */
  function visitTarget(link: string): void {
    const target = realPath(`${root}/${link}`);
    if (target?.startsWith(`${root}/`)) visit(target.slice(root.length + 1));
  }

  const visited = new Set<string>();
  function visit(path: string): void {
    if (visited.has(path)) return;
    visited.add(path);
    const info = lstat(`${root}/${path}`);
    if (info?.isDirectory) {
      // Rules are frozen for the whole path, even those that no file there needs yet.
      const parts = path.split("/");
      for (let depth = 0; depth <= parts.length; depth++) rulesIn(parts.slice(0, depth).join("/") || ".");
      for (const { name, isDirectory } of entriesOf(`${root}/${path}`)) {
        if (name === ".git" || name === STATE_FOLDER || (!isDirectory && LITTER.test(name))) continue;
        if (!isIgnored(join(path, name), isDirectory)) visit(join(path, name));
      }
    } else if ((info?.isFile || info?.isSymlink) && !isOwn(path)) {
      const entry = entryOf(`${root}/${path}`, info, "sha256");
      if (entry) files.set(path, entry);
      if (followLinks && info.isSymlink) visitTarget(path);
    }
  }

  for (const path of paths) visit(path);
  const applied = [...rules].flatMap(([folder, found]) => found ? [{ folder, rules: found.text }] : []);
  return { files, rules: sortedBy(applied, ({ folder }) => folder) };
}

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
  return { ...treeOf(files, `${JSON.stringify(rules)}\0`), rules };
}

export async function isUnchanged(
  root: string,
  { path, ignoreFiles, fingerprint }: Protection,
): Promise<boolean> {
  return (await readPaths(root, [path], ignoreFiles)).fingerprint === fingerprint;
}
