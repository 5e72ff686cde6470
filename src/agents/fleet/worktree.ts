// One goal's worktree and branch. Everything that an agent left is committed before the worktree is removed.
import { goalBranch } from "../../backlog/parked.ts";
import { foldersOf } from "../../gate/lab/ignored.ts";
import { amongWorktrees } from "../../git/branch.ts";
import { commitMessage, commitOf, committerEnv } from "../../git/commits.ts";
import { tryGit, writeGit } from "../../git/git.ts";
import { persistently, queue } from "../../system/clock.ts";
import { lstat, removeAll } from "../../system/files.ts";
import { fillFromSpare, gitFolderOf, keepAsSpare } from "./spares.ts";
import { ignoredFiles, stageAll, unstageNew } from "./staging.ts";

/** Worktrees are made in turn, so that the first agent need not wait for the last one's files. */
const oneAtATime = queue();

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
    this.branch = goalBranch(goalID);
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
      // The folder is no longer a git worktree, but may hold work, so rename it and do not delete it.
      Deno.renameSync(this.path, `${this.path}~${Date.now()}`);
    }
    await this.remove();
    await oneAtATime(() => this.create(start));
    const problem = await prepare();
    if (problem) return this.remove().then(() => problem);
    Deno.writeTextFileSync(
      this.readyMark,
      (await ignoredFiles(this.path)).map(({ path }) => path).join("\0"),
    );
  }

  exists(): boolean {
    return !!lstat(this.readyMark) && !!lstat(this.path);
  }

  private async create(start: string): Promise<void> {
    const { root, branch } = this;
    Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const where = await commitOf(root, `refs/heads/${branch}`)
      ? [this.path, branch]
      : ["-b", branch, this.path, start];
    await amongWorktrees(root, () => writeGit(root, ["worktree", "add", "-q", "--no-checkout", ...where]));
    const wasUsed = fillFromSpare(this.path);
    const checkOut = () =>
      this.git("-c", "checkout.workers=0", "reset", "-q", "--hard", "--no-recurse-submodules");
    // The index from a spare may not be usable here. If the reset fails, delete it and try again.
    await checkOut().catch(() => (removeAll(`${gitFolderOf(this.path)}/index`), checkOut()));
    if (wasUsed) await this.git("clean", "-qffdx");
  }

  /** Removes the folder, and keeps the branch. */
  async remove(): Promise<void> {
    const isWhole = this.exists();
    removeAll(this.readyMark);
    if (isWhole) keepAsSpare(this.path);
    removeAll(this.path);
    await amongWorktrees(
      this.root,
      () => tryGit(this.root, ["worktree", "remove", "--force", "--force", this.path]),
    );
  }

  async removeWithBranch(): Promise<void> {
    await this.remove();
    await persistently(() => writeGit(this.root, ["update-ref", "-d", `refs/heads/${this.branch}`]));
  }

  git(...args: string[]): Promise<string> {
    return writeGit(this.path, args);
  }

  /** The ignored files that were there before any agent, and since when. */
  given(): { paths: Set<string>; since: number } {
    const paths = new Set(Deno.readTextFileSync(this.readyMark).split("\0").filter(Boolean));
    return { paths, since: lstat(this.readyMark)!.mtime!.getTime() };
  }

  /** Stages the work, except the ignored files that the worktree was given and that `base` does not hold. */
  async stage(base = "HEAD"): Promise<LeftOut> {
    const [head, lock] = ["HEAD", "index.lock"].map((name) => `${gitFolderOf(this.path)}/${name}`);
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
      exposed: await unstageNew(this.path, base, [...this.given().paths].filter((it) => staged.has(it))),
    };
  }

  /** Commits what is staged, and with that ends any merge. */
  async commit(message: string): Promise<void> {
    const flags = ["-q", "--allow-empty", "--no-gpg-sign", "--cleanup=verbatim", "--file=-"];
    await writeGit(this.path, ["commit", ...flags], { input: message, env: await committerEnv(this.path) });
  }

  /** Commits the work so far. */
  async save(message = commitMessage(`Work on ${this.goalID}`), base?: string): Promise<LeftOut> {
    const leftOut = await this.stage(base);
    await this.commit(message);
    return leftOut;
  }
}
