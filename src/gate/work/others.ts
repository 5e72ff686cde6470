// Other people's work, which is never held against a goal or counted for it.
import type { FileEntry, Milestone, Start } from "../../../gen/types.ts";
import { branchOf } from "../../git/commits.ts";
import type { GoalHandle } from "../../record/context.ts";
import { changedPaths, type Listing, modeIn, withEntries } from "../../record/tree/listing.ts";
import { encode } from "../../system/text.ts";
import { mayJudge, mixedFormat, roleOf } from "../ecosystems/files.ts";
import type { Contents } from "../lab/contents.ts";
import { listingOf } from "../lab/snapshot.ts";
import { readMilestones, readStart } from "./starts.ts";
import { versionsSince, withUpstream } from "./upstream.ts";

export interface Subject {
  goal: GoalHandle;
  /** The goal's checks. */
  commands: readonly string[];
  today: Listing;
  contents: Contents;
}

export interface Bases {
  /** The files at the start. */
  original: Listing;
  /** Those, with all of other people's work. */
  withOthers: Listing;
  /** What the goal's work is measured against: the same, but for edits of tests that nobody answers for. */
  base: Listing;
}

/** For this long, a new goal is held to the tests that an abandoned one started with. */
const RESTART_MS = 24 * 60 * 60 * 1000;

function editsBetween(from: Listing, to: Listing): FileEntry[] {
  return changedPaths({ files: from }, { files: to }).map((path) => ({ path, entry: to.get(path) }));
}

/** Whether an edit could weaken the tests in `files`. A new test file could not. */
function mayWeaken(files: Listing, path: string): boolean {
  return roleOf(path) === "setting" || (files.has(path) && mayJudge(path));
}

/** The goals that have been achieved in this working copy since `start`, oldest first. */
async function milestonesSince({ home, goals, id }: GoalHandle, start: Start): Promise<Milestone[]> {
  const later = readMilestones(home).filter((it) =>
    it.goalID !== id && Date.parse(it.at) >= Date.parse(start.at)
  );
  if (later.length === 0) return [];
  const found = (await goals.list({ only: later.map(({ goalID }) => goalID) })).goals;
  return later.filter(({ goalID }) => found.some((it) => it.id === goalID && it.outcome === "achieved"));
}

async function basesAt({ goal, commands, today, contents }: Subject, start: Start): Promise<Bases> {
  const { ws: { root }, home } = goal;
  // What was uncommitted in another working copy need not be here.
  const files = start.snapshot.files.filter(({ path }) =>
    start.worktree === home.worktree || today.has(path)
  );
  const original = await listingOf(root, { ...start.snapshot, files });
  const updated = (files: Listing, commit?: string) =>
    commit && !start.exact ? withUpstream(root, files, { commit, branch: start.branch }, contents) : files;
  const base = await updated(original, start.snapshot.commit);
  const milestones = start.exact ? [] : await milestonesSince(goal, start);
  const { snapshot, branch } = milestones.findLast((it) => it.snapshot) ?? {};
  if (!snapshot) return { original, withOthers: base, base };

  const achieved = await updated(await listingOf(root, snapshot), snapshot.commit);
  const isSameBranch = !snapshot.commit || branch === await branchOf(root);
  const committed = isSameBranch ? undefined : await versionsSince(root, start.snapshot.commit);
  // The other goal's work may have been discarded since, or lie on a branch that was never merged.
  const arrived = editsBetween(base, achieved).filter(({ path, entry }) =>
    today.get(path) === entry
    || (committed ? committed.has(`${path} ${entry}`) : today.get(path) !== base.get(path))
  );
  // A goal made only to pass with a weakened test in the tree does not excuse it. One that came first, ran the same
  // check or carries a caveat does, for the edits that it made itself.
  const vouched = milestones.filter((it) =>
    it.hasCaveat || Date.parse(it.goalCreated) < Date.parse(start.at)
    || it.commands.some((one) => commands.includes(one))
  ).flatMap(({ edits }) => edits);
  const excused = arrived.filter(({ path }) => {
    const edit = vouched.find((it) => it.path === path);
    return !mayWeaken(base, path)
      || (edit && (edit.entry === original.get(path) || base.get(path) !== original.get(path)));
  });
  return { original, withOthers: withEntries(base, arrived), base: withEntries(base, excused) };
}

/** The earliest start among the goals that began here shortly before this one, and were abandoned. */
async function abandonedStart({ home, goals }: GoalHandle, start: Start): Promise<Start | undefined> {
  const age = (other: Start) => Date.parse(start.at) - Date.parse(other.at);
  return (await goals.list()).goals.filter(({ outcome }) => outcome === "abandoned")
    .flatMap(({ id }) => readStart(home, goals.key(id)) ?? [])
    .filter((it) =>
      it.worktree === home.worktree && it.branch === start.branch && age(it) > 0 && age(it) < RESTART_MS
    )
    .sort((a, b) => age(b) - age(a))[0];
}

export async function readBases(subject: Subject, start: Start): Promise<Bases> {
  const bases = await basesAt(subject, start);
  const abandoned = !start.exact && await abandonedStart(subject.goal, start);
  if (!abandoned) return bases;
  // Abandoning a goal and starting again does not make its edits of the tests part of the start.
  const { base: earlier } = await basesAt(subject, abandoned);
  const edits = editsBetween(bases.base, earlier);
  const undone = edits.filter(({ path }) => mayWeaken(earlier, path));
  const inSource = await withInlineTests(
    subject.contents,
    bases.base,
    edits.filter((edit) => !undone.includes(edit)),
  );
  return { ...bases, base: withEntries(bases.base, [...undone, ...inSource]) };
}

/** Those source files in `files` whose inline tests differ from the ones in `others`, each with the latter's tests. */
async function withInlineTests(
  contents: Contents,
  files: Listing,
  others: readonly FileEntry[],
): Promise<FileEntry[]> {
  const sources = others.filter(({ path, entry }) => entry && files.has(path) && mixedFormat(path));
  const code = await contents.read(new Map(sources.map(({ path }) => [path, files.get(path)!])));
  const tests = await contents.read(new Map(sources.map(({ path, entry }) => [path, entry!])));
  return sources.filter(({ path }) => code.has(path) && tests.has(path)).flatMap(({ path, entry }) => {
    const format = mixedFormat(path)!;
    const [ours, theirs] = [code, tests].map((side) => new TextDecoder().decode(side.get(path)));
    if (format.tests(ours) === format.tests(theirs)) return [];
    return [{ path, entry: contents.add(modeIn(entry!), encode(format.graft(ours, theirs))) }];
  });
}
