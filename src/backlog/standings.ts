// Where goals stand in this worktree: their records, with what the home knows.
import { contract } from "../../gen/records/rechecks.ts";
import type { Claim, ItemView, LedgerView, Rechecks } from "../../gen/types.ts";
import { hasGoalBranches } from "../git/repository.ts";
import { type Context, type GoalHandle, keyOf } from "../record/context.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import type { Home } from "../record/home/home.ts";
import type { Backlog } from "../record/stores/store.ts";
import { liveClaims } from "./claims.ts";
import { byID } from "./states/graph.ts";
import { type Facts, Standings } from "./states/state.ts";

/** A claim in this repository, or in another clone. */
export type AnyClaim = Pick<Claim, "by" | "since" | "run"> & Partial<Claim>;

export interface Survey extends Backlog {
  claims: ReadonlyMap<string, AnyClaim>;
  facts: Facts;
  standings: Standings;
}

/** A remote, and the commit of its branch. */
export interface RemoteTip {
  name: string;
  commit: string;
}

/** The stalls that leave a goal's record active. */
const BESIDE_THE_RECORD = ["SetupFailed", "WorkerFailed", "LandingBlocked", "LedgerRegressed"];

/** The work that a fleet left on branches, here or on the remote, and that is still waiting for someone. */
export async function readParked(
  { ws, home }: Context,
  goals: readonly GoalSummary[],
  remote?: RemoteTip,
): Promise<Facts["parked"]> {
  if (!remote && !hasGoalBranches(ws, home.repository)) return undefined;
  const { listParked } = await import("./parked.ts");
  const known = byID(goals);
  const found = [
    ...await listParked(ws.root),
    ...remote
      ? (await listParked(ws.root, remote.name, remote.commit)).map((it) => ({ ...it, remote: remote.name }))
      : [],
  ];
  const latest = new Map(found.map((work) => [work.goalID, work]));
  return new Map([...latest].filter(([id, { reason, version, replies }]) => {
    const goal = known.get(id);
    // A workspace goal is achieved once it is proven, although its work has yet to land, or has been sent back.
    if (goal?.scope === "workspace" && goal.outcome === "achieved") {
      return reason === "Proven" || replies.length > 0;
    }
    if (!goal || reason === "Proven") return goal?.outcome === "open";
    // A change to the record since then is taken for the answer.
    const isAnswered = goal.scope === "project"
      ? !!version && version !== goal.version
      : goal.execution === "active" && !BESIDE_THE_RECORD.includes(reason);
    return goal.outcome === "open" && reason !== "Interrupted" && !isAnswered;
  }));
}

/** A revert takes a project goal's proof back with its work. A workspace goal's record lies outside git, and stays. */
async function revertedPrerequisites({ ws, home }: Context, goals: readonly GoalSummary[]) {
  const achieved = goals.filter(({ scope, outcome }) => scope === "workspace" && outcome === "achieved");
  if (achieved.length === 0 || !home.repository || home.find("run-states").length === 0) return [];
  const needed = new Set(goals.flatMap(({ needs = [] }) => needs));
  const ids = achieved.map(({ id }) => id).filter((id) => needed.has(id));
  const reverts = ids.length > 0
    ? await (await import("../git/commits.ts")).revertedGoals(ws.root)
    : undefined;
  return ids.filter((id) => reverts!.has(id))
    .map((id) => [id, `Its work was reverted by ${reverts!.get(id)!.slice(0, 8)}`] as const);
}

/**
 * Judges the goals that are given, which need not be the store's own. `elsewhere` are other clones' claims. Runs give no
 * `parked` work, since they take it up again.
 */
export async function survey(
  context: Context,
  { goals, broken }: Backlog,
  elsewhere: ReadonlyMap<string, AnyClaim> = new Map(),
  parked?: Facts["parked"],
): Promise<Survey> {
  const { home, goals: store } = context;
  const claims = new Map([...elsewhere, ...await liveClaims(context)]);
  const regressed = readRegressions(home).flatMap(({ key, cause }) => {
    const id = store.idOf(key);
    return id ? [[id, `It failed its latest recheck: ${cause}`] as const] : [];
  });
  const wanting = goals.filter(({ needsApproval, outcome }) => needsApproval && outcome === "open");
  const proven = [...claims].flatMap(([id, { provenOn: branch, worktree }]) => {
    const isElsewhere = branch && worktree !== home.worktree
      && goals.some((it) => it.id === id && it.outcome === "open");
    return isElsewhere ? [[id, { branch, reason: "Proven", message: "" }] as const] : [];
  });
  const facts: Facts = {
    claims: new Map([...claims].filter(([id]) => !proven.some(([other]) => other === id))),
    parked: new Map([...parked ?? [], ...proven]),
    regressed: new Map([...regressed, ...await revertedPrerequisites(context, goals)]),
    awaitingApproval: wanting.length > 0
      ? await (await import("./approvals.ts")).awaitingApproval(context, wanting)
      : undefined,
    broken: new Set(broken.map(({ goalID }) => goalID)),
  };
  return { goals, broken, claims, facts, standings: new Standings(goals, facts) };
}

/** `listed` are the store's goals, if the caller has just listed them. */
export async function readStandings(context: Context, listed?: Backlog): Promise<Survey> {
  const backlog = listed ?? await context.goals.list();
  return survey(context, backlog, undefined, await readParked(context, backlog.goals));
}

// What `verify --all` last found in each worktree.

const rechecksOf = (home: Home): string => `rechecks/${home.worktree}.json`;

/** The achieved goals that failed their latest recheck in this worktree. */
export function readRegressions(home: Home): Rechecks["regressed"] {
  return home.read(rechecksOf(home), contract)?.regressed ?? [];
}

/** The ledger of an achieved goal, with the items that have failed since shown as failing. */
export function asRechecked(goal: GoalHandle, ledger: LedgerView): LedgerView {
  const { at, failures } = readRegressions(goal.home).find(({ key }) => key === keyOf(goal)) ?? {};
  const items = ledger.items.map((item): ItemView => {
    const failure = item.latest && failures?.find(({ id }) => id === item.id);
    if (!failure) return item;
    const latest = { ...item.latest!, result: "fail" as const, startedAt: at! };
    return { ...item, state: "unproven", latest, tests: undefined, output: failure.output };
  });
  return { ...ledger, items };
}

export function writeRegressions(home: Home, regressed: Rechecks["regressed"]): void {
  home.write(rechecksOf(home), { regressed });
}
