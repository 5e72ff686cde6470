// Comparing and combining trees, without touching any checkout.
import { withTemporaryFolder } from "../system/files.ts";
import { encode } from "../system/text.ts";
import { makeCommit } from "./commits.ts";
import { gitFailure, tryGit, writeGit } from "./git.ts";

/** Names stay as git quotes them, which it also reads, so those that are not UTF-8 survive. */
export const QUOTED = { settings: ["core.quotePath=true"] };

export interface TreeEntry {
  mode: string;
  id: string;
}

export interface TreeChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

/** A quoted name as it is on disk. */
export function unquoted(name: string): string {
  if (name[0] !== "\"") return name;
  const escapes: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
  const bytes = [...name.slice(1, -1).matchAll(/\\(\d{3})|\\(.)|[^]/gu)].flatMap(([plain, octal, escaped]) =>
    octal ? [parseInt(octal, 8)] : [...encode(escapes[escaped] ?? escaped ?? plain)]
  );
  return new TextDecoder().decode(new Uint8Array(bytes));
}

/** The files that differ, or only those that match `pathspecs`. */
export async function changesBetween(
  top: string,
  from: string,
  to: string,
  pathspecs: readonly string[] = [],
): Promise<TreeChange[]> {
  if (from === to) return [];
  const args = ["diff-tree", "-r", "--ignore-submodules=none", from, to, "--", ...pathspecs];
  const entry = (mode: string, id: string) => Number(mode) ? { mode, id } : undefined;
  return [...(await writeGit(top, args, QUOTED)).matchAll(/^:(\d+) (\d+) (\w+) (\w+) \w\t(.*)$/gm)].map((
    [, oldMode, newMode, oldID, newID, path],
  ) => ({ path, before: entry(oldMode, oldID), after: entry(newMode, newID) }));
}

/** `tree` with each path given an entry, or a text, or else removed. */
export function treeWith(
  top: string,
  tree: string,
  edits: Iterable<readonly [path: string, content: TreeEntry | string | undefined]>,
): Promise<string> {
  return withTemporaryFolder(async (folder) => {
    const env = { GIT_INDEX_FILE: `${folder}/index` };
    const texts: string[] = [];
    for (const [, content] of edits) {
      if (typeof content === "string") Deno.writeTextFileSync(`${folder}/${texts.push(content)}`, content);
    }
    const [hashes] = await Promise.all([
      texts.length > 0
        ? writeGit(top, ["hash-object", "-w", "--no-filters", ...texts.map((_, at) => `${folder}/${at + 1}`)])
        : "",
      writeGit(top, ["read-tree", tree], { env }),
    ]);
    const ids = hashes.split("\n");
    const lines = [...edits].map(([path, content]) => {
      const entry = typeof content === "string" ? { mode: "100644", id: ids.shift() } : content;
      return `${entry ? `${entry.mode} ${entry.id}` : `0 ${"0".repeat(tree.length)}`}\t${path}\n`;
    });
    await writeGit(top, ["update-index", "--replace", "--index-info"], { input: lines.join(""), env });
    return writeGit(top, ["write-tree"], { env });
  });
}

/** `tree` without these changes. */
export function undone(top: string, tree: string, changes: readonly TreeChange[]): Promise<string> {
  if (changes.length === 0) return Promise.resolve(tree);
  return treeWith(top, tree, changes.map(({ path, before }) => [path, before] as const));
}

export interface Patched {
  tree: string;
  /** Those that are text hold conflict markers. */
  conflicts: string[];
}

/** Applies the difference between two trees to a third, three ways. A commit stands for its tree. */
export async function applyPatch(top: string, from: string, to: string, onto: string): Promise<Patched> {
  // Git finds the base of a merge in the history, so the three get a history of their own.
  const commit = (tree: string, ...flags: string[]) => makeCommit(top, `${tree}^{tree}`, "patch", flags);
  const base = await commit(from);
  const sides = await Promise.all([to, onto].map((tree) => commit(tree, "-p", base)));
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides];
  const { output, complaint } = await tryGit(top, args);
  const [tree, ...conflicts] = output.split("\0").slice(0, -1);
  if (!tree) throw gitFailure("merge-tree", complaint!);
  return { tree, conflicts };
}

/** The files in which `to` has more of the markers that `applyPatch` leaves than `from` has. */
export async function markedFiles(top: string, from: string, to: string): Promise<string[]> {
  const search = ["--pickaxe-regex", "-S^>{7} [0-9a-f]{40,}", "--diff-filter=AM"];
  const names = await writeGit(top, ["diff-tree", "-r", "--name-only", ...search, from, to], QUOTED);
  return names.split("\n").filter(Boolean).map(unquoted);
}
