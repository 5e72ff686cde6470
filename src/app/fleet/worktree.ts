// One goal's worktree and branch. Everything that an agent left is committed before the worktree is removed.
import { lstat } from "../../worktree/files.ts";
import { commitOf } from "../../worktree/git.ts";
import { foldersOf } from "../../worktree/ignored.ts";
import { amongWorktrees } from "./branch.ts";
import { commitMessage, committerEnv, gitFailure, listGit, runGit, tryGit } from "./git.ts";
import { branchOf } from "./parked.ts";
import { ignoredFiles, stageAll, unstageNew } from "./staging.ts";
import { persistently } from "./waiting.ts";

/** The last line of a conflict from one of our merges, which name the other side by its commit. */
const CONFLICT_END = "^>{7} [0-9a-f]{40,}";

/** What lies in a worktree, is not ignored, and yet is not committed. */
export interface LeftOut {
  /** Nested repositories that hold work of their own. */
  nested: string[];
  /** Files that the worktree was given, such as `.env`, and that the work has stopped git from ignoring. */
  exposed: string[];
}

export class GoalWorktree {
  readonly branch: string;
  readonly path: string;
  /**
   * Exists once the worktree is complete, and lists the ignored files that it was given. Without it no agent has
   * worked there, and the folder can be discarded.
   */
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
   * `start`, and has `prepare` install what it needs. If that gives a problem, there is no worktree.
   */
  async open<Problem>(
    start: string,
    prepare: () => Promise<Problem | undefined>,
  ): Promise<Problem | undefined> {
    if (this.exists()) {
      if (await commitOf(this.path, `refs/heads/${this.branch}`)) return undefined;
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
    const problem = await prepare();
    if (problem) await this.remove();
    else Deno.writeTextFileSync(this.readyMark, (await ignoredFiles(this.path)).join("\0"));
    return problem;
  }

  exists(): boolean {
    return !!lstat(this.readyMark) && !!lstat(this.path);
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

  async removeWithBranch(): Promise<void> {
    await this.remove();
    await persistently(() => runGit(this.root, ["update-ref", "-d", `refs/heads/${this.branch}`]));
  }

  git(...args: string[]): Promise<string> {
    return runGit(this.path, args);
  }

  /** The ignored files that were there before any agent. */
  given(): string[] {
    return Deno.readTextFileSync(this.readyMark).split("\0").filter(Boolean);
  }

  /** Stages the work. `base` is a commit that has only what may be committed. */
  async stage(base = "HEAD"): Promise<LeftOut> {
    const [head, lock] = (await this.git("rev-parse", "--git-path", "HEAD", "--git-path", "index.lock"))
      .split("\n");
    // The agent has ended, perhaps in the middle of a git command or on another branch.
    if (lstat(lock)) Deno.removeSync(lock);
    if (Deno.readTextFileSync(head).trim() !== `ref: refs/heads/${this.branch}`) {
      await this.git("update-ref", `refs/heads/${this.branch}`, "HEAD");
      await this.git("symbolic-ref", "HEAD", `refs/heads/${this.branch}`);
    }
    const { files, nested } = await stageAll(this.path);
    const staged = new Set([...files, ...foldersOf(files)]);
    return {
      nested,
      exposed: await unstageNew(this.path, base, this.given().filter((it) => staged.has(it))),
    };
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

  /** Commits the work so far. */
  async save(message = commitMessage(`Work on ${this.goalID}`), base?: string): Promise<LeftOut> {
    const leftOut = await this.stage(base);
    await this.commit(message);
    return leftOut;
  }

  /**
   * Merges a commit into the saved work, and gives the files that conflict. They are committed with their markers,
   * since an agent in a sandbox can edit files but cannot use the index. `settle` sees the merge first.
   */
  async merge(commit: string, settle: () => Promise<unknown>): Promise<string[]> {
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
    if (conflicts.length > 0) await this.stage(commit);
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
}
