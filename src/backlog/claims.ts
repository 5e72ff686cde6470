// Who holds a goal. A claim tells every worktree so, and outlives the command that made it. The lease only shows that
// the process of a run is alive.
import { contract } from "../../gen/records/claim.ts";
import type { Claim } from "../../gen/types.ts";
import { type Context, type GoalHandle, keyOf } from "../record/context.ts";
import { Home } from "../record/home/home.ts";
import { instantKey } from "../system/clock.ts";
import { bestEffort, makeFolders } from "../system/durable.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { nonBlank } from "../system/formats/validate.ts";
import { holding, type Lock, tryFlock } from "../system/locks.ts";
import type { System } from "../system/system.ts";
import { oneLine } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";

/** How long a claim outlasts the last sign of work on its goal. */
export const IDLE_SECONDS = 4 * 60 * 60;

/** A run's claim lasts while it lives. Another lapses with its worktree, or after four hours with no write and no round. */
async function isLive(context: Context, id: string, claim: Claim): Promise<boolean> {
  const { ws, home, goals } = context;
  if (!ws.disk.stat(claim.folder)) return false;
  if (claim.run) return isBeingRun(home, goals.key(id));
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
export function whileRunning<T>(goal: GoalHandle, by: string, action: () => Promise<T>): Promise<T> {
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

// A run holds its goal's lease alone; `finish` shares it, to keep runs out. It is a lock on a folder in the home, so
// every worktree sees it, it dies with its holder, and the agent can still write notes.

const PATIENCE_MS = 200;

/** Locks the lease in the home and in `.goal/`, where a sandbox makes it. Gives nothing if it is held. */
async function lockLease(
  home: Home,
  key: string,
  exclusive: boolean,
  patienceMs: number,
): Promise<Lock | undefined> {
  const files: Deno.FsFile[] = [];
  const release = () => files.forEach((file) => file.close());
  try {
    for (const folder of home.find(`leases/${key}`)) {
      const file = home.ws.disk.open(folder);
      if (!await tryFlock(file, exclusive, patienceMs)) return void release();
      files.push(file);
    }
    return { release };
  } catch (error) {
    release();
    throw error;
  }
}

export async function takeLease(home: Home, key: string, exclusive: boolean): Promise<Lock> {
  makeFolders(home.ws, home.path(`leases/${key}`));
  const lock = await lockLease(home, key, exclusive, PATIENCE_MS);
  if (lock) return lock;
  const id = key.split("@")[0];
  throw new GoalError(
    "run-in-progress",
    exclusive
      ? `Another \`goal run\` or \`goal finish\` is working on "${id}"`
      : `\`goal run\` is working on "${id}", and only it may finish the goal`,
    `Let it end, or stop it with \`goal pause ${THE_GOAL} --reason TEXT\``,
  );
}

export async function isBeingRun(home: Home, key: string): Promise<boolean> {
  const lock = await lockLease(home, key, false, 0);
  lock?.release();
  return !lock;
}

// The claims in the home.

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

// Who is running this command.

/** The variable that each agent host sets in the shells that it starts. */
const AGENT_SHELLS = {
  CLAUDE_CODE_CHILD_SESSION: "claude",
  CODEX_SANDBOX: "codex",
  CODEX_SANDBOX_NETWORK_DISABLED: "codex",
  CODEX_THREAD_ID: "codex",
  GEMINI_CLI: "gemini",
  CURSOR_AGENT: "cursor",
  COPILOT_AGENT: "copilot",
  COPILOT_CLI: "copilot",
  OPENCODE: "opencode",
  PI_CODING_AGENT: "pi",
  AI_AGENT: "agent",
  GOAL_PHASE: "agent",
};

/** The agent in whose shell this is, if it is in one. */
export function agentName({ env, confined }: System): string | undefined {
  // An MCP server gets only this from Claude Code, whose editor extensions also set it in the person's own terminal.
  if (confined && env("CLAUDECODE")) return "claude";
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
