// Tells a goal's own work from other people's, which is never held against it or counted for it.
import type { Milestone, Start } from "../../gen/types.ts";
import { listSome } from "../model/base/text.ts";
import type { Change } from "../model/proof/versions.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { mixedFormat, roleOf } from "../model/runners/files.ts";
import { foldersOfCopies, readMilestones, readStart } from "../stores/home/starts.ts";
import { isWithin } from "../system/workspace.ts";
import { changesSince, unifiedDiff } from "../worktree/changes.ts";
import { commitOf } from "../worktree/git.ts";
import { changedPaths, type Listing, SYMLINK, type Tree, withEntries } from "../worktree/listing.ts";
import { Contents, listingOf } from "../worktree/snapshot.ts";
import { readTree } from "../worktree/tree.ts";
import { branchOf, versionsSince, withUpstream } from "../worktree/upstream.ts";
import type { OpenGoal } from "./context.ts";
import { lineageKeys, readStartOf, snapshotAt } from "./start-point.ts";

/** For this long, a new goal is held to the tests that an abandoned one started with. */
const RESTART_MS = 24 * 60 * 60 * 1000;

export class OwnWork {
  readonly contents: Contents;
  /** The files at the start. */
  private original!: Listing;
  /** Those, with all of other people's work. */
  private withOthers!: Listing;
  /** What the goal's work is measured against. */
  base!: Listing;

  private constructor(
    readonly goal: OpenGoal,
    private readonly record: GoalRecord,
    readonly start: Start,
    readonly today: Tree,
  ) {
    this.contents = new Contents(goal.ws.root, foldersOfCopies(goal.home, lineageKeys(goal, record)));
  }

  /** Given a `commit`, all since is the goal's own work. */
  static async read(goal: OpenGoal, record: GoalRecord, today: Tree, commit?: string): Promise<OwnWork> {
    const at = goal.ws.system.now();
    const start: Start = commit
      ? {
        goalCreated: at,
        at,
        worktree: "",
        exact: true,
        snapshot: await snapshotAt(goal.ws.root, await commitOf(goal.ws.root, commit) ?? commit),
      }
      : await readStartOf(goal, record);
    const work = new OwnWork(goal, record, start, today);
    Object.assign(work, await work.settle(start));
    if (!start.exact) await work.inheritFromAbandoned();
    return work;
  }

  private async settle(start: Start): Promise<{ original: Listing; withOthers: Listing; base: Listing }> {
    const { ws: { root }, home } = this.goal;
    // What was uncommitted in another working copy need not be here.
    const isHere = ({ path }: { path: string }) =>
      start.worktree === home.worktree || this.today.files.has(path);
    const original = await listingOf(root, { ...start.snapshot, files: start.snapshot.files.filter(isHere) });
    if (start.exact) return { original, withOthers: original, base: original };
    const updated = (files: Listing, commit?: string) =>
      commit ? withUpstream(root, files, { commit, branch: start.branch }, this.contents) : files;
    const base = await updated(original, start.snapshot.commit);
    const milestones = await this.milestonesSince(start);
    const latest = milestones.findLast(({ snapshot }) => snapshot);
    if (!latest) return { original, withOthers: base, base };

    const achieved = await updated(await listingOf(root, latest.snapshot!), latest.snapshot!.commit);
    const isSameBranch = !latest.snapshot!.commit || latest.branch === await branchOf(root);
    const committed = isSameBranch ? undefined : await versionsSince(root, start.snapshot.commit);
    const arrived = changedPaths({ files: base }, { files: achieved }).map((path) => ({
      path,
      entry: achieved.get(path),
    }))
      .filter(({ path, entry }) => {
        const now = this.today.files.get(path);
        return now === entry || (committed ? committed.has(`${path} ${entry}`) : now !== base.get(path));
      });
    // A goal made only to pass with a weakened test in the tree does not excuse it. One that came first, ran the same
    // check or carries a caveat does, for the edits that it made itself.
    const commands = this.record.goal.spec.ledger?.map(({ verify }) => verify) ?? [];
    const vouched = milestones.filter((it) =>
      it.hasCaveat || Date.parse(it.goalCreated) < Date.parse(start.at)
      || it.commands.some((one) => commands.includes(one))
    ).flatMap(({ edits }) => edits);
    const isExcused = ({ path }: { path: string }) => {
      const role = roleOf(path);
      if (role ? role !== "setting" && !base.has(path) : path.endsWith(".rs") || !mixedFormat(path)) {
        return true;
      }
      const edit = vouched.find((it) => it.path === path);
      return !!edit && (edit.entry === original.get(path) || base.get(path) !== original.get(path));
    };
    return {
      original,
      withOthers: withEntries(base, arrived),
      base: withEntries(base, arrived.filter(isExcused)),
    };
  }

  /** The goals that have been achieved in this working copy since `start`, oldest first. */
  private async milestonesSince(start: Start): Promise<Milestone[]> {
    const { home, goals, id } = this.goal;
    const later = readMilestones(home).filter((it) =>
      it.goalID !== id && Date.parse(it.at) >= Date.parse(start.at)
    );
    if (later.length === 0) return [];
    const found = (await goals.list({ only: later.map(({ goalID }) => goalID) })).goals;
    return later.filter(({ goalID }) => found.some((it) => it.id === goalID && it.outcome === "achieved"));
  }

  /** Abandoning a goal and starting again does not make its edits of the tests part of the start. */
  private async inheritFromAbandoned(): Promise<void> {
    const { home, goals } = this.goal;
    const age = (other: Start) => Date.parse(this.start.at) - Date.parse(other.at);
    const starts = (await goals.list()).goals.filter(({ outcome }) => outcome === "abandoned")
      .flatMap(({ id }) => readStart(home, goals.key(id)) ?? [])
      .filter((it) =>
        it.worktree === home.worktree && it.branch === this.start.branch && age(it) > 0
        && age(it) < RESTART_MS
      );
    const earliest = starts.sort((a, b) => age(b) - age(a))[0];
    if (!earliest) return;
    const { base } = await this.settle(earliest);
    const edited = changedPaths({ files: base }, { files: this.base }).filter((path) => {
      const role = roleOf(path);
      return role ? role === "setting" || base.has(path) : base.has(path) && path.endsWith("package.json");
    });
    this.base = withEntries(this.base, edited.map((path) => ({ path, entry: base.get(path) })));
  }

  changes(earlier = this.base): Promise<Change[]> {
    return changesSince(this.goal.ws.root, earlier, this.today.files, this.contents);
  }

  /** Whether `earlier` lacks some of other people's work. */
  predatesOthers(earlier: Listing): boolean {
    return changedPaths({ files: this.original }, { files: this.withOthers })
      .some((path) => earlier.get(path) === this.original.get(path));
  }

  /** The files under a protected path that the work has changed or removed. */
  violations(path: string): Promise<Change[]> {
    const { root } = this.goal.ws;
    const pinned = this.start.pins?.find((pin) => pin.path === path)?.files ?? [];
    const files = withEntries(
      this.withOthers,
      pinned.filter((it) => this.withOthers.get(it.path) === this.original.get(it.path)),
    );
    const under = (places: string[]) =>
      [...files].filter(([file]) => places.some((it) => it === "." || isWithin(it, file)));
    // Writing through a link would change nothing under the path itself, so its target is protected too.
    const links = [
      path,
      ...under([path]).filter(([, entry]) => entry.startsWith(SYMLINK)).map(([file]) => file),
    ];
    const targets = links.map((link) => {
      try {
        return this.goal.ws.relative(this.goal.ws.real(`${root}/${link}`));
      } catch {
        return link;
      }
    });
    const kept = new Map(under([path, ...targets]));
    const today = new Map([...this.today.files].filter(([file]) => kept.has(file)));
    return changesSince(root, kept, today, this.contents);
  }

  /** What is wrong with a protected path, or "". */
  async breachOf(path: string): Promise<string> {
    const edits = (await this.violations(path)).map(({ path, after }) =>
      `${path} was ${after ? "changed" : "removed"}`
    );
    return edits.length > 0 ? `${path} is protected, but ${listSome(edits, 20)}\n` : "";
  }
}

/** This goal's own work, as a unified diff. */
export async function diffSinceStart(goal: OpenGoal): Promise<string> {
  const work = await OwnWork.read(goal, await goal.goals.read(goal.id), await readTree(goal.ws.root));
  return unifiedDiff(await work.changes());
}
