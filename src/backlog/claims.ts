// A claim tells every worktree that a goal is taken.
import { contract } from "../../gen/records/claim.ts";
import type { Claim } from "../../gen/types.ts";
import { type Context, type GoalHandle, keyOf } from "../record/context.ts";
import { Home } from "../record/home/home.ts";
import { instantKey } from "../system/clock.ts";
import { bestEffort } from "../system/durable.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { nonBlank } from "../system/formats/validate.ts";
import { holding } from "../system/locks.ts";
import type { System } from "../system/system.ts";
import { oneLine } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";

/** How long a claim outlasts the last sign of work on its goal. */
export const IDLE_SECONDS = 4 * 60 * 60;

/** A run's claim lasts while it lives. Another lapses with its worktree, or after four hours with no write and no round. */
async function isLive(context: Context, id: string, claim: Claim): Promise<boolean> {
  const { ws, home, goals } = context;
  if (!ws.disk.stat(claim.folder)) return false;
  if (claim.run) return (await import("./lease.ts")).isBeingRun(home, goals.key(id));
  const isRecent = (time: string) => Date.parse(ws.system.now()) - Date.parse(time) < IDLE_SECONDS * 1000;
  if (isRecent(claim.renewed ?? claim.since)) return true;
  const record = await goals.read(id).catch(() => undefined);
  if (!record) return false;
  const { readRounds } = await import("../record/home/rounds.ts");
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
  const provenOn = await (await import("../git/commits.ts")).branchOf(ws.root);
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
  const { takeLease } = await import("./lease.ts");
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

// Who works on which goal, and which worktree made which.

const SUFFIX = ".json";

/** Every claim that was not given back, by the goal's key. Some may have lapsed. */
export function readClaims(home: Home): Map<string, Claim> {
  const claims = new Map<string, Claim>();
  const latest = (claim: Claim | undefined) => claim ? instantKey(claim.renewed ?? claim.since) : "";
  // A sandbox cannot move other worktrees' `.goal/` into the home, so it reads their claims where they lie.
  for (const place of [home, ...home.unfolded]) {
    for (const name of place.names("claims")) {
      const [key, claim] = [name.slice(0, -SUFFIX.length), place.read(`claims/${name}`, contract)];
      if (claim && latest(claim) >= latest(claims.get(key))) claims.set(key, claim);
    }
  }
  return new Map([...claims].filter(([, claim]) => !claim.released));
}

export function writeClaim(home: Home, key: string, claim: Claim): void {
  home.write(`claims/${key}${SUFFIX}`, claim);
}

function dropClaim(home: Home, key: string, claim: Claim): void {
  if (home.canShare || !home.shared) home.remove(`claims/${key}${SUFFIX}`);
  else writeClaim(home, key, { ...claim, renewed: home.ws.system.now(), released: true });
}

export function markCreatedHere(home: Home, key: string): void {
  // Outside git there is only one workspace, so nothing needs recording.
  if (home.shared) bestEffort(home.ws, () => home.writeText(`created/${home.worktree}/${key}`, ""));
}

function createdHere(home: Home): Set<string> {
  return new Set(home.names(`created/${home.worktree}`));
}

// Who is running this command.

/** The variable that each agent host sets in the shells that it starts. */
const AGENT_SHELLS = {
  CLAUDECODE: "claude",
  CODEX_SANDBOX: "codex",
  CODEX_SANDBOX_NETWORK_DISABLED: "codex",
  CODEX_THREAD_ID: "codex",
  GEMINI_CLI: "gemini",
  CURSOR_AGENT: "cursor",
  GOAL_PHASE: "agent",
};

/** The agent in whose shell this is, if it is in one. */
export function agentName({ env }: System): string | undefined {
  return Object.entries(AGENT_SHELLS).find(([variable]) => env(variable))?.[1];
}

/** `Name <address>` as git would sign a commit here, if it has been told. */
export async function gitIdentity({ root }: Workspace): Promise<string | undefined> {
  const { git } = await import("../git/git.ts");
  const signature = await git(root, ["var", "GIT_AUTHOR_IDENT"], { settings: ["user.useConfigOnly=true"] })
    .catch(() => "");
  return /^.*>/.exec(signature)?.[0];
}

export async function callerName(ws: Workspace, given: string | undefined): Promise<string> {
  if (given) return oneLine(nonBlank(given, "--as"));
  const { system } = ws;
  return agentName(system) ?? system.env("GIT_AUTHOR_NAME") ?? (await gitIdentity(ws))?.replace(/ *<.*/, "")
    ?? system.env("USER") ?? "someone";
}

/** The author's name: `given`, or else whoever claimed the goal in this worktree, or else the caller. */
export function authorOf(goal: GoalHandle, given?: string): Promise<string> {
  const claim = readClaims(goal.home).get(keyOf(goal));
  const isHolder = claim?.worktree === goal.home.worktree && !claim.run;
  return callerName(goal.ws, given ?? (isHolder ? claim.by : undefined));
}
