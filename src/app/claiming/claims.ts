// A claim tells every worktree that a goal is taken.
import type { Claim } from "../../../gen/types.ts";
import { GoalError, THE_GOAL } from "../../model/base/errors.ts";
import { createdHere, dropClaim, readClaims, writeClaim } from "../../stores/home/claims.ts";
import { Home } from "../../stores/home/home.ts";
import { bestEffort } from "../../system/durable.ts";
import { holding } from "../../system/locks.ts";
import { type Context, type GoalHandle, keyOf } from "../context.ts";

/** How long a claim outlasts the last sign of work on its goal. */
export const IDLE_SECONDS = 4 * 60 * 60;

/** A run's claim lasts while it lives. Another lapses with its worktree, or after four hours with no write and no round. */
async function isLive(context: Context, id: string, claim: Claim): Promise<boolean> {
  const { ws, home, goals } = context;
  if (!ws.disk.stat(claim.folder)) return false;
  if (claim.run) return (await import("../../stores/home/lease.ts")).isBeingRun(home, goals.key(id));
  const isRecent = (time: string) => Date.parse(ws.system.now()) - Date.parse(time) < IDLE_SECONDS * 1000;
  if (isRecent(claim.renewed ?? claim.since)) return true;
  const record = await goals.read(id).catch(() => undefined);
  if (!record) return false;
  const { readRounds } = await import("../../stores/home/rounds.ts");
  const rounds = readRounds(home, goals.key(id), record.goal).filter(({ worktree }) =>
    worktree === claim.worktree
  );
  return [record.goal.status.observedAt, ...rounds.map(({ startedAt }) => startedAt)].some(isRecent);
}

/** The claims that hold now, by goal ID. */
export async function liveClaims(context: Context): Promise<Map<string, Claim>> {
  const live = new Map<string, Claim>();
  for (const [key, claim] of readClaims(context.home)) {
    const id = context.goals.idOf(key);
    if (id && await isLive(context, id, claim)) live.set(id, claim);
  }
  return live;
}

/** Of `ids`, those that this worktree has claimed, or else those that it created. */
export async function ownGoals(context: Context, ids: readonly string[]): Promise<string[]> {
  const { home, goals } = context;
  const claims = await liveClaims(context);
  const claimed = ids.filter((id) => claims.get(id)?.worktree === home.worktree);
  const created = createdHere(home);
  return claimed.length > 0 ? claimed : ids.filter((id) => created.has(goals.key(id)) && !claims.has(id));
}

/** Removes lapsed claims, so that later commands need not check them again. */
export function dropLapsedClaims({ home, goals }: Context, live: ReadonlyMap<string, unknown>): void {
  for (const [key, claim] of readClaims(home)) {
    const id = goals.idOf(key);
    if (id && !live.has(id)) dropClaim(home, key, claim);
  }
}

export type Claimant = Pick<Claim, "by" | "sessionID" | "run">;

/** Whether a claim is the claimant's own, to be taken again. A run takes over any claim of its own worktree. */
export function isHeldBy(home: Home, claim: Partial<Claim>, { by, sessionID, run }: Claimant): boolean {
  if (claim.worktree !== home.worktree) return false;
  return !!run
    || (!claim.run && claim.by === by && (!sessionID || !claim.sessionID || claim.sessionID === sessionID));
}

/** Records a claim, whoever held the goal. The caller is inside `goals.exclusively`. */
export function putClaim(goal: GoalHandle, claimant: Claimant, held?: Partial<Claim>): Claim {
  const { ws, home } = goal;
  const now = ws.system.now();
  const claim = {
    ...claimant,
    since: held?.since ?? now,
    renewed: now,
    worktree: home.worktree,
    folder: ws.root,
  };
  writeClaim(home, keyOf(goal), claim);
  return claim;
}

export function alreadyClaimed(
  { ws, id }: GoalHandle,
  { by, folder = ws.root, run }: Partial<Claim>,
): GoalError {
  return new GoalError(
    "claimed",
    `"${id}" is ${run ? "being run" : "claimed"} by ${by}, in the worktree ${ws.relative(folder)}`,
    run
      ? "Take another with `goal start`"
      : `Take another with \`goal start\`, or free this one with \`goal unclaim ${THE_GOAL}\``,
  );
}

/** Tells other worktrees, where the record is still open, that this one has finished the goal. */
export async function markClaimProven(goal: GoalHandle): Promise<void> {
  const { ws, home } = goal;
  const claim = readClaims(home).get(keyOf(goal));
  if (claim?.worktree !== home.worktree) return;
  const provenOn = await (await import("../../worktree/upstream.ts")).branchOf(ws.root);
  if (provenOn) bestEffort(ws, () => writeClaim(home, keyOf(goal), { ...claim, provenOn }));
}

/** Gives the claim back, and says whose it was. */
export function unclaim(goal: GoalHandle): Claim | undefined {
  const claim = readClaims(goal.home).get(keyOf(goal));
  if (claim) dropClaim(goal.home, keyOf(goal), claim);
  return claim;
}

/** Runs `action` as the goal's only run, with its lease and its claim. */
export async function whileRunning<T>(goal: GoalHandle, by: string, action: () => Promise<T>): Promise<T> {
  const { takeLease } = await import("../../stores/home/lease.ts");
  const claimant = { by, run: true };
  // The lease comes first, so that a claim is never seen without it.
  return holding([() => takeLease(goal.home, keyOf(goal), true)], async () => {
    const earlier = await goal.goals.exclusively(async () => {
      // We hold the lease, so a claim marked `run` belongs to a dead run and can be replaced.
      const held = (await liveClaims(goal)).get(goal.id);
      if (held && !held.run && !isHeldBy(goal.home, held, claimant)) throw alreadyClaimed(goal, held);
      putClaim(goal, claimant);
      return held?.run ? undefined : held;
    });
    try {
      return await action();
    } finally {
      bestEffort(goal.ws, () => earlier ? writeClaim(goal.home, keyOf(goal), earlier) : unclaim(goal));
    }
  });
}
