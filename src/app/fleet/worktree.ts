// One goal's worktree and branch. Everything that an agent left is committed before the worktree is removed.
import { lstat } from "../../worktree/files.ts";
import { commitOf } from "../../worktree/git.ts";
import { amongWorktrees } from "./branch.ts";
import { commitMessage, committerEnv, gitFailure, listGit, runGit, tryGit } from "./git.ts";
import { branchOf } from "./parked.ts";
import { persistently } from "./waiting.ts";

/** The last line of a conflict from one of our merges, which name the other side by its commit. */
const CONFLICT_END = "^>{7} [0-9a-f]{40,}";
const SUBMODULE = "160000";

export class GoalWorktree {
  readonly branch: string;
  readonly path: string;
  /** Exists once the worktree is complete. Without it no agent has worked there, and the folder can be discarded. */
  private readonly readyMark: string;

  constructor(
    private readonly root: string,
    private readonly folder: string,
    private readonly goalID: string,
  ) {
    this.branch = branchOf(goalID);
    this.path = `${folder}/${goalID}`;
    this.readyMark = `${folder}/.${goalID}.ready`;
  }

  /**
   * Takes up the worktree that a killed run left. Otherwise it makes one, on the goal's branch or on a new one at
   * `start`, and has `prepare` install what it needs.
   */
  async open(start: string, prepare: () => Promise<void>): Promise<void> {
    if (lstat(this.readyMark) && lstat(this.path)) {
      if (await commitOf(this.path, `refs/heads/${this.branch}`)) return void await this.save();
      // Git has forgotten it, but it may hold work.
      Deno.renameSync(this.path, `${this.path}~${Date.now()}`);
    }
    await this.remove();
    Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const where = await commitOf(this.root, `refs/heads/${this.branch}`)
      ? [this.path, this.branch]
      : ["-b", this.branch, this.path, start];
    await amongWorktrees(
      this.root,
      () => persistently(() => runGit(this.root, ["worktree", "add", "-q", "--no-checkout", ...where])),
    );
    await this.git("reset", "-q", "--hard", "--no-recurse-submodules");
    await prepare();
    Deno.writeTextFileSync(this.readyMark, "");
  }

  /** Removes the folder, and keeps the branch. */
  async remove(): Promise<void> {
    for (const doomed of [this.readyMark, this.path]) {
      await persistently(async () => lstat(doomed) && await Deno.remove(doomed, { recursive: true }));
    }
    await amongWorktrees(
      this.root,
      () => tryGit(this.root, ["worktree", "remove", "--force", "--force", this.path]),
    );
  }

  async deleteBranch(): Promise<void> {
    await persistently(() => runGit(this.root, ["update-ref", "-d", `refs/heads/${this.branch}`]));
  }

  git(...args: string[]): Promise<string> {
    return runGit(this.path, args);
  }

  /** Stages every file that is not ignored. Gives the nested repositories whose files a commit would leave out. */
  async stage(): Promise<string[]> {
    const [head, lock] = (await this.git("rev-parse", "--git-path", "HEAD", "--git-path", "index.lock"))
      .split("\n");
    // The agent has ended, perhaps in the middle of a git command or on another branch.
    if (lstat(lock)) Deno.removeSync(lock);
    if (Deno.readTextFileSync(head).trim() !== `ref: refs/heads/${this.branch}`) {
      await this.git("update-ref", `refs/heads/${this.branch}`, "HEAD");
      await this.git("symbolic-ref", "HEAD", `refs/heads/${this.branch}`);
    }
    await this.git("add", "-A");
    const entries = await listGit(this.path, ["ls-files", "-z", "--stage", "-v"]);
    const pathOf = (entry: string) => entry.slice(entry.indexOf("\t") + 1);
    // Any tag but H marks a file that git was told not to look at. Those outside a sparse checkout do not exist.
    const hidden = entries.filter((entry) => entry[0] !== "H").map(pathOf).filter((it) =>
      lstat(`${this.path}/${it}`)
    );
    if (hidden.length > 0) {
      for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"]) {
        await runGit(this.path, ["update-index", "-z", flag, "--stdin"], { input: hidden.join("\0") });
      }
      await this.git("add", "-A");
    }
    const nested = entries.filter((entry) => entry.startsWith(SUBMODULE, 2)).map(pathOf);
    return (await Promise.all(nested.map(async (it) => await this.holdsOwnWork(it) ? [it] : []))).flat();
  }

  /** Whether a nested repository has changes, or commits, that exist nowhere else. */
  private async holdsOwnWork(folder: string): Promise<boolean> {
    if (!lstat(`${this.path}/${folder}/.git`)) return false;
    const ask = (...args: string[]) => this.git("-C", folder, ...args);
    return !!(await ask("status", "--porcelain")
      || await ask("rev-list", "-1", "HEAD", "--not", "--remotes"));
  }

  /** Commits what is staged, and with that ends any merge. */
  async commit(message: string): Promise<void> {
    await runGit(this.path, [
      "commit",
      "-q",
      "--allow-empty",
      "--no-gpg-sign",
      "--cleanup=verbatim",
      "-F",
      "-",
    ], {
      input: message,
      env: await committerEnv(this.path),
    });
  }

  /** Commits the work so far. Gives the nested repositories that the commit leaves out. */
  async save(message = commitMessage(`Work on ${this.goalID}`)): Promise<string[]> {
    const leftOut = await this.stage();
    await this.commit(message);
    return leftOut;
  }

  /**
   * Merges a commit into the saved work, and gives the files that conflict. They are committed with their markers,
   * since an agent in a sandbox can edit files but cannot use the index. `settle` sees the merge first.
   */
  async merge(commit: string, settle: () => Promise<void>): Promise<string[]> {
    const merge = [
      "merge",
      "-q",
      "--no-ff",
      "--no-commit",
      "--no-autostash",
      "--no-verify-signatures",
      commit,
    ];
    const { complaint } = await tryGit(this.path, merge, { env: await committerEnv(this.path) });
    const unmerged = () => listGit(this.path, ["diff", "-z", "--name-only", "--diff-filter=U"]);
    if (complaint && !await commitOf(this.path, "MERGE_HEAD")) throw gitFailure("merge", complaint);
    if (complaint) await settle();
    const conflicts = complaint ? await unmerged() : [];
    if (conflicts.length > 0) await this.git("add", "-A");
    await this.commit(commitMessage(`Merge ${commit.slice(0, 12)} into the work on ${this.goalID}`));
    return conflicts;
  }

  /** The files that differ from `tip` and still hold the markers of one of our merges. */
  async markedFiles(tip: string): Promise<string[]> {
    const args = [
      "diff-tree",
      "-r",
      "-z",
      "--name-only",
      "--diff-filter=AM",
      `-G${CONFLICT_END}`,
      tip,
      "HEAD",
    ];
    const marked = new RegExp(CONFLICT_END, "m");
    return (await listGit(this.path, args)).filter((file) =>
      marked.test(Deno.readTextFileSync(`${this.path}/${file}`))
    );
  }

  /** The commit of the target that the work began from. Later ones came in as the second parents of merges. */
  async forkPoint(tip: string): Promise<string> {
    const own = await this.git("rev-list", "--first-parent", `${tip}..HEAD`);
    return this.git("rev-parse", own ? `${own.split("\n").at(-1)}^` : "HEAD");
  }

  /** The ignored files, with a folder standing for all that it holds. */
  ignored(): Promise<string[]> {
    return listGit(this.path, [
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--directory",
    ]);
  }
}
