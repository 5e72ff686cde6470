// Making a commit hold exactly the files that the checks see, whatever an agent did with git.
import { type Ignored, ignoredIn } from "../../gate/lab/ignored.ts";
import { gitFailure, gitList, tryGit, writeGit } from "../../git/git.ts";
import { SUBMODULE } from "../../record/tree/listing.ts";
import { lstat } from "../../system/files.ts";
import { gitFolderOf } from "./spares.ts";

/** Whether a nested repository has changes, or commits, that exist nowhere else. */
async function holdsOwnWork(folder: string): Promise<boolean> {
  return !!lstat(`${folder}/.git`) && !!(
    await writeGit(folder, ["status", "--porcelain"])
    || await writeGit(folder, ["rev-list", "-1", "HEAD", "--not", "--remotes"])
  );
}

/** Stages every file that is not ignored. Gives all that is staged, and the nested repositories whose work is not. */
export async function stageAll(top: string): Promise<{ files: string[]; nested: string[] }> {
  const { complaint } = await tryGit(top, ["add", "-A", "--ignore-errors"]);
  // Git cannot stage a nested repository that has no commit.
  const untracked = complaint ? await gitList(top, ["ls-files", "-z", "--others", "--exclude-standard"]) : [];
  if (complaint && (untracked.length === 0 || untracked.some((it) => !it.endsWith("/")))) {
    throw gitFailure("add", complaint);
  }
  const entries = await gitList(top, ["ls-files", "-z", "--stage", "-v"]);
  const pathOf = (entry: string) => entry.slice(entry.indexOf("\t") + 1);
  // A tag other than H means assume-unchanged or skip-worktree. Skip those that are not on disk.
  const hidden = entries.filter((entry) => entry[0] !== "H").map(pathOf).filter((it) =>
    lstat(`${top}/${it}`)
  );
  // Removing and adding them again clears that flag, and makes git read their content.
  for (const flag of hidden.length > 0 ? ["--force-remove", "--add"] : []) {
    await writeGit(top, ["update-index", "-z", flag, "--stdin"], { input: hidden.join("\0") });
  }
  const nested = untracked;
  for (const folder of entries.filter((entry) => entry.startsWith(SUBMODULE, 2)).map(pathOf)) {
    if (await holdsOwnWork(`${top}/${folder}`)) nested.push(folder);
  }
  return { files: entries.map(pathOf), nested };
}

/** Unstages, and names, those of `paths` that `base` does not have. */
export async function unstageNew(top: string, base: string, paths: readonly string[]): Promise<string[]> {
  const unstaged = [];
  for (const path of paths) {
    if (await writeGit(top, ["--literal-pathspecs", "ls-tree", base, "--", path])) continue;
    await writeGit(top, ["--literal-pathspecs", "rm", "-rqf", "--cached", "--", path]);
    unstaged.push(path);
  }
  return unstaged;
}

/** The staged tree with `files` added to it, which are neither staged nor written to the worktree. */
export async function treeWith(top: string, files: readonly (readonly [string, string])[]): Promise<string> {
  if (files.length === 0) return writeGit(top, ["write-tree"]);
  const index = `${gitFolderOf(top)}/index`;
  const env = { GIT_INDEX_FILE: `${index}.proven` };
  Deno.copyFileSync(index, env.GIT_INDEX_FILE);
  const entries = await Promise.all(
    files.map(async ([name, input]) =>
      `100644 ${await writeGit(top, ["hash-object", "-w", "--stdin"], { input })}\t${name}\0`
    ),
  );
  await writeGit(top, ["update-index", "-z", "--index-info"], { input: entries.join(""), env });
  return writeGit(top, ["write-tree"], { env });
}

/** The ignored files, and the folders of dependencies and build outputs. */
export async function ignoredFiles(top: string): Promise<Ignored[]> {
  const paths = await gitList(top, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  return ignoredIn(top, new Map(paths.map((path) => [path, ""]))).filter(({ kind }) => kind !== "folder");
}
