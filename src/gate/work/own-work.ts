// A goal's own work: how today's files differ from the start, other people's work aside.
import type { Start } from "../../../gen/types.ts";
import { commitOf } from "../../git/commits.ts";
import type { GoalHandle } from "../../record/context.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { changedPaths, type Listing, SYMLINK, type Tree, withEntries } from "../../record/tree/listing.ts";
import { unlessGone } from "../../system/files.ts";
import { listSome } from "../../system/text.ts";
import { isWithin, type Workspace } from "../../system/workspace.ts";
import { changesSince } from "../lab/changes.ts";
import { Contents } from "../lab/contents.ts";
import type { Change } from "../verdict/versions.ts";
import { type Bases, readBases } from "./others.ts";
import { lineageKeys, readStartOf, snapshotAt } from "./start.ts";
import { blobFolders } from "./starts.ts";

function targetOf(ws: Workspace, path: string): string {
  return unlessGone(() => ws.relative(Deno.realPathSync(`${ws.root}/${path}`))) ?? path;
}

export class OwnWork implements Bases {
  readonly original: Listing;
  readonly withOthers: Listing;
  readonly base: Listing;

  private constructor(
    readonly goal: GoalHandle,
    readonly start: Start,
    readonly today: Tree,
    readonly contents: Contents,
    bases: Bases,
  ) {
    ({ original: this.original, withOthers: this.withOthers, base: this.base } = bases);
  }

  /** With a `commit`, that is the start, and every change since counts as this goal's own work. */
  static async read(goal: GoalHandle, record: GoalRecord, today: Tree, commit?: string): Promise<OwnWork> {
    const { ws: { root, system }, home } = goal;
    const at = system.now();
    const snapshot = commit && await snapshotAt(root, await commitOf(root, commit) ?? commit);
    const start = snapshot
      ? { goalCreated: at, at, worktree: "", exact: true, snapshot }
      : await readStartOf(goal, record);
    const contents = new Contents(root, blobFolders(home, lineageKeys(goal, record)));
    const commands = record.goal.spec.ledger?.map(({ verify }) => verify) ?? [];
    return new OwnWork(
      goal,
      start,
      today,
      contents,
      await readBases({ goal, commands, today: today.files, contents }, start),
    );
  }

  /** The files that other people's work has changed since the start. */
  get byOthers(): string[] {
    return changedPaths({ files: this.original }, { files: this.withOthers });
  }

  changes(earlier = this.base): Promise<Change[]> {
    return changesSince(this.goal.ws.root, earlier, this.today.files, this.contents);
  }

  /** Whether `earlier` lacks some of other people's work. */
  predatesOthers(earlier: Listing): boolean {
    return this.byOthers
      .some((path) => earlier.get(path) === this.original.get(path));
  }

  /** The files under a protected path that the work has changed or removed. */
  violations(path: string): Promise<Change[]> {
    const { ws } = this.goal;
    const pinned = this.start.pins?.find((pin) => pin.path === path)?.files ?? [];
    const files = withEntries(
      this.withOthers,
      pinned.filter((it) => this.withOthers.get(it.path) === this.original.get(it.path)),
    );
    const kept: Listing = new Map();
    // Writing through a link would change nothing under the path itself, so its target is protected too.
    const places = new Set([path, targetOf(ws, path)]);
    for (const place of places) {
      for (const [file, entry] of files) {
        if (place !== "." && !isWithin(place, file)) continue;
        kept.set(file, entry);
        if (entry.startsWith(SYMLINK)) places.add(targetOf(ws, file));
      }
    }
    const today = new Map([...this.today.files].filter(([file]) => kept.has(file)));
    return changesSince(ws.root, kept, today, this.contents);
  }

  /** What is wrong with a protected path, or "". */
  async breachOf(path: string): Promise<string> {
    const edits = (await this.violations(path)).map(({ path, after }) =>
      `${path} was ${after ? "changed" : "removed"}`
    );
    return edits.length > 0 ? `${path} is protected, but ${listSome(edits, 20)}\n` : "";
  }
}
