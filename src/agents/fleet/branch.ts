// A goal's work is a patch. On `goal/ID` it is one commit of ours, which each save replaces. Commits that people made
// there lie beneath it, and are never dropped.
import { baseOf, goalBranch, landedCommit, latestTrailer, OUR_NAME } from "../../backlog/parked.ts";
import type { HeldClaim } from "../../backlog/remote-claims.ts";
import { type RefChange, retrying } from "../../backlog/remote.ts";
import {
  commitMessage,
  commitOf,
  isAncestor,
  lines,
  makeCommit,
  refEnding,
  type Trailers,
} from "../../git/commits.ts";
import { writeGit } from "../../git/git.ts";
import { applyPatch, changesBetween, type Patched, undone, unquoted } from "../../git/trees.ts";
import { GoalError } from "../../system/errors.ts";
import type { Fleet } from "./fleet.ts";
import { mergeRecords, recordFolder } from "./records.ts";

export interface BranchWork {
  /** The commit of the target that it is a patch from. */
  base: string;
  /** The first base that it had. */
  began: string;
  /** What our commit sits on: the base, or else people's commits. */
  parent: string;
  tree: string;
}

export class GoalBranch {
  readonly name: string;
  /** Where the branch was when we last read or moved it. */
  commit?: string;
  work!: BranchWork;
  /** Files in conflict of which the agent has not been told. */
  readonly conflicts: string[] = [];
  private readonly top: string;
  private readonly ref: string;
  /** Holds the remote's commit that the local branch has taken in, which is the lease for the next push. */
  private readonly seenRef: string;
  private seen?: string;
  private saved?: string;

  constructor(private readonly fleet: Fleet, private readonly goalID: string) {
    this.name = goalBranch(goalID);
    this.top = fleet.top;
    this.ref = `refs/heads/${this.name}`;
    this.seenRef = `refs/goal/${fleet.target.remote?.name}/seen/${refEnding(goalID)}`;
  }

  /** Finds where the branch is. One that was deleted on the remote goes here too, unless it holds more. */
  async locate(): Promise<string | undefined> {
    const { remote } = this.fleet.target;
    this.commit = await this.localCommit();
    this.seen = remote && this.commit && await commitOf(this.top, this.seenRef);
    if (this.isPushed && !await remote!.fetched(this.name)) await this.delete();
    return this.commit;
  }

  /** Takes up the work: at an `earlier` commit of the branch, or else where it is. `gather` adds the rest. */
  async start(earlier: string | undefined, tip: string): Promise<void> {
    this.commit = earlier ?? this.commit;
    if (!this.commit) this.seen = await this.fleet.target.remote?.fetched(this.name);
    this.work = await this.read(this.commit ?? this.seen ?? tip, tip);
    if (this.commit === this.work.base) this.saved = this.summary();
  }

  /** Whether the local branch holds nothing that the remote has not had. */
  get isPushed(): boolean {
    return !!this.seen && this.seen === this.commit;
  }

  /** The commit of the target that landed exactly what the branch holds. */
  async landedAs(tip: string): Promise<string | undefined> {
    const { fleet, top, goalID, commit } = this;
    const landed = commit && await landedCommit(top, goalID, tip, `^${commit}`);
    const differences = landed
      && await changesBetween(top, landed, commit, [`:!${recordFolder(fleet, goalID)}`]);
    return differences?.length === 0 ? landed : undefined;
  }

  get holdsPeoplesCommits(): boolean {
    return this.work.parent !== this.work.base;
  }

  /** Takes in what others have done to the branch, here and on the remote as it was last fetched. */
  async gather(tip: string): Promise<void> {
    const local = await this.localCommit();
    if (local && local !== this.commit) await this.absorb(local, this.commit, tip);
    this.commit = local;
    const pushed = await this.fleet.target.remote?.fetched(this.name);
    if (pushed && pushed !== this.seen) await this.absorb(pushed, this.seen, tip);
    else if (pushed) {
      // The local branch may have been reset, which must not undo what people pushed.
      const { parent, base } = await this.read(pushed, tip);
      if (parent !== base && !await isAncestor(this.top, parent, this.work.parent)) {
        await this.absorb(pushed, undefined, tip);
      }
    }
    this.seen = pushed;
  }

  /** Makes the work a patch from `tip`. */
  async rebase(tip: string): Promise<void> {
    this.work = await this.rebased(this.work, tip, this.conflicts);
  }

  /** Files that are based on `origin`, as they would be if they were based on the work's parent. */
  async ontoParent(origin: string, files: string): Promise<string> {
    const { tree, conflicts } = await this.patch(origin, files, this.work.parent);
    this.conflicts.push(...conflicts);
    return tree;
  }

  /** Commits the work, if anything has changed. `trailers` say why it stopped. */
  async save(subject: string, trailers: Trailers = {}): Promise<string> {
    const summary = this.summary(trailers);
    if (this.commit && summary === this.saved) return this.commit;
    const { base, began, parent, tree } = this.work;
    const isEmpty = Object.keys(trailers).length === 0 && began === base
      && (await changesBetween(this.top, parent, tree)).length === 0;
    const message = commitMessage(subject, {
      ...trailers,
      ...this.placeTrailers(),
      "Goal-Began": began === base ? undefined : began,
    });
    await this.moveTo(isEmpty ? parent : await this.ourCommit(tree, message, [parent]));
    this.saved = summary;
    return this.commit!;
  }

  /** The commit for the branch once its work is proven. `message` ends with trailers. */
  provenCommit(tree: string, message: string, flags: string[]): Promise<string> {
    return this.ourCommit(tree, message + commitMessage("", this.placeTrailers()).trimStart(), [
      this.work.parent,
    ], flags);
  }

  /** What a commit on the branch must say, for the work to be read from it again. */
  private placeTrailers(): Trailers {
    return { "Goal-Base": this.work.base, "Goal-Target": this.fleet.target.branch };
  }

  private ourCommit(
    tree: string,
    message: string,
    parents: readonly string[],
    flags: string[] = [],
  ): Promise<string> {
    return makeCommit(this.top, tree, message, [...parents.flatMap((it) => ["-p", it]), ...flags], OUR_NAME);
  }

  async moveTo(commit: string): Promise<void> {
    await this.updateRefs(commit);
    this.commit = commit;
    this.saved = undefined;
  }

  /** Moves the remote's branch from where we saw it to `to`, or deletes it. */
  change(to?: string): RefChange[] {
    return to || this.seen ? [{ ref: this.ref, from: this.seen ?? "", to }] : [];
  }

  /** Whether someone has pushed to the branch since `gather`, as far as the last fetch shows. */
  async isOvertaken(): Promise<boolean> {
    return await this.fleet.target.remote?.fetched(this.name) !== this.seen;
  }

  /** Pushes `commit` and gives the claim back. Gives git's complaint if neither happened. */
  async push(commit: string, claim: HeldClaim): Promise<string | undefined> {
    const complaint = await claim.release(this.change(commit));
    if (complaint) return complaint;
    this.seen = commit;
    await this.moveTo(commit);
  }

  async delete(): Promise<void> {
    this.seen = undefined;
    await this.updateRefs(undefined);
    this.commit = undefined;
  }

  private summary(trailers: Trailers = {}): string {
    return JSON.stringify([this.work, this.seen, trailers]);
  }

  private async updateRefs(commit: string | undefined): Promise<void> {
    const none = "0".repeat((commit ?? this.commit ?? "").length || 40);
    const updates = [`update ${this.ref} ${commit ?? none} ${this.commit ?? none}\n`];
    if (this.fleet.target.remote) {
      updates.push(this.seen ? `update ${this.seenRef} ${this.seen}\n` : `delete ${this.seenRef}\n`);
    }
    await retrying(() => writeGit(this.top, ["update-ref", "--stdin"], { input: updates.join("") }));
  }

  private async localCommit(): Promise<string | undefined> {
    const found = await writeGit(this.top, [
      "for-each-ref",
      "--format=%(objectname) %(worktreepath)",
      this.ref,
    ]);
    const [, commit, checkout] = /^(\w+) (.*)/.exec(found) ?? [];
    if (!checkout) return commit;
    throw new GoalError(
      "git-failed",
      `${this.name} is checked out in ${this.fleet.context.ws.relative(checkout)}`,
      "Commit what you have there, switch to another branch, and run again",
    );
  }

  private async read(commit: string, tip: string): Promise<BranchWork> {
    const { top } = this;
    const [[tree], base, noted] = await Promise.all([
      lines(top, ["rev-parse", `${commit}^{tree}`]),
      commit === tip ? tip : baseOf(top, commit, tip),
      commit === tip ? undefined : latestTrailer(top, "Goal-Began", commit, `^${tip}`),
    ]);
    const log = [
      "log",
      "--no-show-signature",
      "--first-parent",
      "--format=%H %P %cn",
      commit,
      `^${base}`,
      "--",
    ];
    const isOurs = (line: string) => line.replace(/^\w+ \w+ /, "") === OUR_NAME;
    const theirs = commit === base ? undefined : (await lines(top, log)).find((line) => !isOurs(line));
    return {
      base,
      began: noted && await commitOf(top, noted) || base,
      parent: theirs?.split(" ")[0] ?? base,
      tree,
    };
  }

  private async patch(from: string, to: string, onto: string): Promise<Patched> {
    return mergeRecords(this.fleet, [from, to, onto], await applyPatch(this.top, from, to, onto));
  }

  /** A commit that joins two lines of history. Conflicts are left for our commit on top of it to settle. */
  private async joined(from: string, ours: string, theirs: string): Promise<string> {
    const { top } = this;
    if (await isAncestor(top, ours, theirs)) return theirs;
    if (await isAncestor(top, theirs, ours) && await isAncestor(top, from, theirs)) return ours;
    const { tree, conflicts } = await this.patch(from, ours, theirs);
    const marked = (await changesBetween(top, theirs, tree)).filter(({ path }) =>
      conflicts.includes(unquoted(path))
    );
    const message = commitMessage(`Merge ${this.fleet.target.name} into ${this.name}`);
    return this.ourCommit(await undone(top, tree, marked), message, [ours, theirs]);
  }

  private async rebased(work: BranchWork, base: string, conflicts: string[] = []): Promise<BranchWork> {
    if (work.base === base) return work;
    const patched = await this.patch(work.base, work.tree, base);
    conflicts.push(...patched.conflicts);
    const parent = work.parent === work.base ? base : await this.joined(work.base, work.parent, base);
    return { base, began: work.began, parent, tree: patched.tree };
  }

  /** Joins our work with that at `commit`. Both grew from the work at `since`. */
  private async absorb(commit: string, since: string | undefined, tip: string): Promise<void> {
    const { top, work, conflicts } = this;
    const shared = since ?? (await lines(top, ["merge-base", work.parent, commit]))[0] ?? work.base;
    const [old, other] = await Promise.all([this.read(shared, tip), this.read(commit, tip)]);
    if (old.tree === work.tree && old.parent === work.parent) return void (this.work = other);
    const base = old.base === work.base && other.base === work.base ? work.base : tip;
    const [from, ours, theirs] = await Promise.all([
      this.rebased(old, base),
      this.rebased(work, base, conflicts),
      this.rebased(other, base, conflicts),
    ]);
    const patched = await this.patch(from.tree, ours.tree, theirs.tree);
    conflicts.push(...patched.conflicts);
    const [unshared] = await lines(top, [
      "rev-list",
      "--no-merges",
      work.parent,
      `^${shared}`,
      `^${work.base}`,
    ]);
    const parent = unshared ? await this.joined(from.parent, ours.parent, theirs.parent) : theirs.parent;
    this.work = { base, began: work.began, parent, tree: patched.tree };
  }
}
