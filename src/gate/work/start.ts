// The start: the tree when a goal got its first check, be it an item or one of the project's.
import type { FileEntry, Snapshot, Start } from "../../../gen/types.ts";
import { readClaims } from "../../backlog/claims.ts";
import { branchOf, commitOf, headOf } from "../../git/commits.ts";
import { git } from "../../git/git.ts";
import type { Context, GoalHandle } from "../../record/context.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { protectedPath } from "../../record/format/terms.ts";
import { hasRounds, readRounds } from "../../record/home/rounds.ts";
import { hasProjectChecks } from "../../record/settings.ts";
import { changedPaths, type Tree, treeOf } from "../../record/tree/listing.ts";
import { readTree } from "../../record/tree/tree.ts";
import { isWithin } from "../../system/workspace.ts";
import { copyFiles } from "../lab/contents.ts";
import { commitListing, listingOf, takeSnapshot } from "../lab/snapshot.ts";
import { blobFolder, readStart, sweepCopies, writeStart, writeStarts } from "./stored-starts.ts";
import { mergeBase } from "./upstream.ts";

/** The home's keys for the goal and for those that it replaces, newest first. */
function lineageKeys({ goals, id }: GoalHandle, record: GoalRecord): string[] {
  return [...(record.goal.spec.lineage ?? []).map(({ goalRef }) => goalRef.name), id].reverse()
    .map((name) => goals.key(name));
}

/** The goal's own start, or else that of the latest goal that it replaces. */
export function storedStart(goal: GoalHandle, record: GoalRecord): Start | undefined {
  const [own, ...earlier] = lineageKeys(goal, record).map((key) => readStart(goal.home, key));
  return own?.goalCreated === record.goal.metadata.creationTimestamp ? own : earlier.find(Boolean);
}

function save({ home, goals, id }: GoalHandle, record: GoalRecord, start: Omit<Start, "goalCreated">): void {
  writeStart(home, goals.key(id), { ...start, goalCreated: record.goal.metadata.creationTimestamp });
}

async function startAt({ ws, home }: Context, snapshot: Snapshot): Promise<Omit<Start, "goalCreated">> {
  const branch = snapshot.commit && await branchOf(ws.root);
  return { worktree: home.worktree, at: ws.system.now(), branch, snapshot };
}

export async function snapshotAt(root: string, commit: string, files: FileEntry[] = []): Promise<Snapshot> {
  const { fingerprint } = treeOf(await listingOf(root, { commit, files }));
  return { commit, tree: fingerprint, files };
}

/**
 * Gives each goal with checks a start, if it has none, and notes what its newly protected paths hold. `known` is the
 * present tree, if the caller has just read it.
 */
export async function markStarts(context: Context, ids: readonly string[], known?: Tree): Promise<void> {
  const { ws: { root }, home } = context;
  let tree = known;
  let today: Omit<Start, "goalCreated"> | undefined;
  const starts: [string, Start][] = [];
  const claims = readClaims(home);
  const withoutLedger = await hasProjectChecks(context.ws) ? [] : undefined;
  for (const id of ids) {
    const [goal, record] = [{ ...context, id }, await context.goals.read(id, { texts: "none" })];
    const paths = record.goal.spec.ledger?.flatMap((item) => protectedPath(item) ?? []) ?? withoutLedger;
    const stored = storedStart(goal, record);
    const unpinned = paths?.filter((path) => !stored?.pins?.some((pin) => pin.path === path));
    if (!unpinned || (stored && unpinned.length === 0)) continue;
    tree ??= await readTree(root);
    // Today's tree is the start only if the ledger began on it. Otherwise the start is looked for in git.
    const { baselineTree = tree.fingerprint } = record.goal.status;
    const start = stored ?? (baselineTree === tree.fingerprint
      ? today ??= await startAt(context, await takeSnapshot(root, tree, () => blobFolder(home)))
      : await readStartOf(goal, record));
    const changed = unpinned.length > 0
      ? changedPaths({ files: await listingOf(root, start.snapshot) }, tree)
      : [];
    const pins = unpinned.map((path) => ({
      path,
      files: changed.filter((file) => path === "." || isWithin(path, file))
        .map((file) => ({ path: file, entry: tree!.files.get(file) })),
    }));
    await copyFiles(root, pins.flatMap(({ files }) => files), () => blobFolder(home));
    const goalCreated = record.goal.metadata.creationTimestamp;
    const key = context.goals.key(id);
    // Whoever has claimed the goal here has begun already. A run's claim may be only for planning.
    const claim = claims.get(key);
    const begun = start.begun ?? (claim?.worktree === home.worktree && !claim.run || undefined);
    starts.push([key, { ...start, goalCreated, begun, pins: [...start.pins ?? [], ...pins] }]);
  }
  await writeStarts(home, starts);
  if (starts.length > 0) await sweepCopies(context);
}

export const markStart = (goal: GoalHandle, known?: Tree): Promise<void> =>
  markStarts(goal, [goal.id], known);

/** Makes exactly `commit` the goal's start. */
export async function pinStart(goal: GoalHandle, commit: string): Promise<void> {
  const record = await goal.goals.read(goal.id, { texts: "none" });
  save(goal, record, { ...await startAt(goal, await snapshotAt(goal.ws.root, commit)), exact: true });
}

interface Taking {
  /** It is only being planned, so the start may move again. */
  planOnly?: boolean;
  /** What is uncommitted is another goal's unfinished work, and so becomes part of the start. */
  hasLeftovers?: boolean;
}

/**
 * Moves the start to HEAD the first time that the goal is taken up in this working copy, unless a round has been
 * recorded. After that, new commits may be the goal's own work. What was uncommitted and still is stays part of the
 * start.
 */
export async function moveStart(goal: GoalHandle, { planOnly, hasLeftovers }: Taking = {}): Promise<void> {
  const { ws: { root }, home } = goal;
  const record = await goal.goals.read(goal.id, { texts: "none" });
  const [key, ...earlier] = lineageKeys(goal, record);
  const hasRun = readRounds(home, key, record.goal).length > 0
    || earlier.some((it) => hasRounds(home, it))
    || record.goal.status.ledger?.some(({ latest }) => latest);
  const old = storedStart(goal, record);
  const isOwn = old?.worktree === home.worktree;
  if (hasRun || (isOwn && old.begun)) return;
  if (!record.goal.spec.ledger && !await hasProjectChecks(goal.ws)) return;
  const head = await headOf(root);
  if (!head) return;
  const begun = planOnly ? undefined : true;
  if (isOwn && old.snapshot.commit === head && !hasLeftovers) return save(goal, record, { ...old, begun });
  const tree = await readTree(root);
  const uncommitted = new Set(changedPaths({ files: await commitListing(root, head) }, tree));
  const kept = (files: FileEntry[] = []) => files.filter(({ path }) => uncommitted.has(path));
  const pins = old?.pins?.map(({ path, files }) => ({ path, files: kept(files) }));
  const snapshot = hasLeftovers
    ? await takeSnapshot(root, tree, () => blobFolder(home))
    : await snapshotAt(root, head, kept(old?.snapshot.files));
  save(goal, record, { ...await startAt(goal, snapshot), pins, begun });
}

/** Guesses a start that was not stored: a commit with the ledger's first tree, or else the likeliest commit. */
async function likelyStart({ ws: { root }, goals, id }: GoalHandle, { goal }: GoalRecord): Promise<Snapshot> {
  const head = await headOf(root);
  if (!head) return { tree: goal.status.baselineTree ?? treeOf(new Map()).fingerprint, files: [] };
  const first = async (...args: string[]) => (await git(root, args, { allow: "any" })).split("\n")[0];
  const branch = await branchOf(root);
  const [fork, added, current] = await Promise.all([
    mergeBase(root, branch),
    first("--literal-pathspecs", "rev-list", "--reverse", "HEAD", "--", `${goals.address(id)}/goal.yaml`),
    first("rev-list", "-1", `--before=${goal.metadata.creationTimestamp.slice(0, 19)}Z`, "HEAD"),
  ]);
  const likely = (fork !== head && fork) || added || head;
  for (const commit of new Set([likely, added, added && await commitOf(root, `${added}^`), current, head])) {
    const snapshot = commit && await snapshotAt(root, commit);
    if (snapshot && snapshot.tree === goal.status.baselineTree) return snapshot;
  }
  return snapshotAt(root, likely);
}

export async function readStartOf(goal: GoalHandle, record: GoalRecord): Promise<Start> {
  const stored = storedStart(goal, record);
  const commit = stored?.snapshot.commit;
  if (stored && (!commit || await commitOf(goal.ws.root, commit))) return stored;
  const { creationTimestamp: at } = record.goal.metadata;
  return { goalCreated: at, worktree: goal.home.worktree, at, snapshot: await likelyStart(goal, record) };
}
