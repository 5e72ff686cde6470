// Questions about many goals.
import type { GoalGraph, GoalList, GraphNode, ListedGoal, ListInput, ReadyInput } from "../../gen/types.ts";
import { type Context, limitedToRoot, warnOfBroken } from "../record/context.ts";
import { API_VERSION } from "../record/format/record.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import { DEFAULT_PRIORITY } from "../record/format/tags.ts";
import { refuseBroken } from "../record/stores/store.ts";
import { DEFAULT_LIMIT } from "../system/limits.ts";
import { shellWord, sortedBy } from "../system/text.ts";
import { gitIdentity } from "./claims.ts";
import { resolveID } from "./select.ts";
import { readStandings, type Survey } from "./standings.ts";
import { analyze, byID } from "./states/graph.ts";
import { Standings } from "./states/state.ts";

/** Says how many of each goal's items have passed, and how many of those on another tree. */
async function addProgress(context: Context, rows: readonly ListedGoal[]): Promise<void> {
  const { ws, home, goals } = context;
  let tree: string | undefined;
  for (const row of rows.filter(({ items }) => items)) {
    const id = row.goalID;
    row.passed = row.outcome === "achieved" ? row.items : 0;
    // Skip goals with no results to read. Only an older record, past version 1, holds results itself.
    if (
      row.outcome === "achieved"
      || (row.resourceVersion === "1" && home.find(`rounds/${goals.key(id)}`).length === 0)
    ) continue;
    const [{ roundsOf }, { ledgerView, needsTree }] = await Promise.all([
      import("../record/ledger.ts"),
      import("../record/format/ledger-view.ts"),
    ]);
    const record = await goals.read(id, { toShow: true });
    const rounds = roundsOf({ ...context, id }, record);
    const isJudged = needsTree(record, rounds);
    if (isJudged) tree ??= (await (await import("../record/tree/tree.ts")).readTree(ws.root)).fingerprint;
    const { items, proven } = ledgerView(record, rounds, isJudged ? tree : undefined);
    row.passed = items.filter(({ state }) => state !== "unproven").length;
    row.stale = row.passed - proven || undefined;
  }
}

/** One page of the goals that `choose` gives. It is validated in full, so that no damaged goal is shown as healthy. */
async function page(
  all: Context,
  input: ReadyInput,
  choose: (survey: Survey) => readonly GoalSummary[],
): Promise<GoalList> {
  const context = limitedToRoot(all, input.goalsRoot);
  const found = await readStandings(context);
  const { standings, claims } = found;
  const whole = (name: string) => resolveID(context, name);
  const filter = {
    ...input,
    parent: input.parent && await whole(input.parent),
    dependsOn: await Promise.all(input.dependsOn.map(whole)),
  };
  const chosen = choose(found).filter((goal) => matches(goal, filter, standings));

  const { limit, offset } = input;
  const only = chosen.slice(offset, offset + (limit || DEFAULT_LIMIT)).map(({ id }) => id);
  const checked = await context.goals.list({ only, checked: true });
  const problems = sortedBy([...found.broken, ...checked.broken], ({ goalID }) => goalID);
  warnOfBroken(context, problems);
  const sound = byID(checked.goals);
  const goals = only.filter((id) => sound.has(id)).map((id) =>
    listedGoal(sound.get(id)!, standings, claims.get(id)?.by)
  );
  await addProgress(context, goals);
  const total = chosen.length - checked.broken.length;
  return {
    apiVersion: API_VERSION,
    kind: "GoalList",
    goals,
    returned: goals.length,
    total,
    truncated: goals.length < total,
    offset: offset || undefined,
    problems: problems.length > 0 ? problems : undefined,
  };
}

export function listGoals(context: Context, input: ListInput): Promise<GoalList> {
  return page(context, input, ({ goals }) => goals);
}

export function readyGoals(context: Context, input: ReadyInput): Promise<GoalList> {
  return page(context, input, ({ standings }) => standings.ready());
}

export type RunFilter = Partial<Pick<ListInput, "label" | "parent" | "assignee">> & { agent?: string };

/** Those of `goals` that a run takes. Unless an assignee is named, it leaves alone what is assigned to someone else. */
export async function chooseGoals(
  context: Context,
  goals: readonly GoalSummary[],
  { label, parent, assignee, agent }: RunFilter,
): Promise<{ chosen: GoalSummary[]; leftAlone: Map<string, string> }> {
  const { ws } = context;
  const isKnown = goals.some((goal) => goal.id === parent || goal.parent === parent);
  const filter = { label, assignee, parent: parent && !isKnown ? await resolveID(context, parent) : parent };
  const matching = goals.filter((goal) => matches(goal, filter));
  const assigned = assignee ? [] : matching.filter((goal) => goal.assignee);
  const [, name, address] = assigned.length > 0 && /^(.*?) *<(.*)>$/.exec(await gitIdentity(ws) ?? "") || [];
  const ours = [name, address, address?.replace(/^\d+\+|@.*/g, ""), ws.system.env("USER"), agent];
  const isOurs = (who: string) =>
    ours.some((it) => it?.toLowerCase() === who.replace(/^@/, "").toLowerCase());
  const others = assigned.filter((goal) => !isOurs(goal.assignee!));
  const why = (who: string) => `It is assigned to ${who}. To take it, add --assignee ${shellWord(who)}.`;
  return {
    chosen: matching.filter((goal) => !others.includes(goal)),
    leftAlone: new Map(others.map((goal) => [goal.id, why(goal.assignee!)])),
  };
}

export async function readGraph(all: Context, goalsRoot: string | undefined): Promise<GoalGraph> {
  const goals = await checkedGoals(all, goalsRoot);
  const { standings } = await readStandings(limitedToRoot(all, goalsRoot), { goals, broken: [] });
  return graphOf(goals, standings);
}

/** Every goal, for answers that would be wrong if any record were left out. */
export async function checkedGoals(
  context: Context,
  goalsRoot: string | undefined,
  fromFiles = false,
): Promise<GoalSummary[]> {
  const { goals, broken } = await limitedToRoot(context, goalsRoot).goals.list({ checked: true, fromFiles });
  refuseBroken(broken);
  return goals;
}

export function listedGoal(
  goal: GoalSummary,
  standings: Standings,
  claimedBy: string | undefined,
): ListedGoal {
  return {
    goalID: goal.id,
    goalRef: goal.id,
    title: goal.title,
    scope: goal.scope,
    resourceVersion: goal.version,
    generation: goal.generation,
    lifecycleGeneration: goal.lifecycle,
    outcome: goal.outcome,
    execution: goal.execution,
    items: goal.items,
    ...standings.of(goal),
    priority: goal.priority ?? DEFAULT_PRIORITY,
    labels: goal.labels,
    assignee: goal.assignee,
    successor: standings.successor(goal),
    claimedBy: goal.outcome === "open" ? claimedBy : undefined,
    parent: goal.parent,
    dependsOn: goal.needs,
    caveats: goal.caveats,
    unapproved: goal.unapproved,
  };
}

/** `parent` and `dependsOn` are whole IDs. */
function matches(goal: GoalSummary, filter: Partial<ListInput>, standings?: Standings): boolean {
  const { outcome, execution, parent, priority, assignee, state, dependsOn = [], label = [] } = filter;
  const text = filter.match?.toLowerCase();
  return (!outcome || outcome === goal.outcome) && (!execution || execution === goal.execution)
    && (!parent || parent === goal.parent) && (!assignee || assignee === goal.assignee)
    && (priority === undefined || priority === (goal.priority ?? DEFAULT_PRIORITY))
    && dependsOn.every((id) => goal.needs?.includes(id)) && label.every((it) => goal.labels?.includes(it))
    && (!text || goal.id.includes(text) || goal.title.toLowerCase().includes(text))
    && (!state || state === standings?.of(goal).state);
}

/** The link graph, with each goal's state added to its node. */
export function graphOf(goals: readonly GoalSummary[], standings: Standings): GoalGraph {
  const analysis = analyze(goals);
  const nodes = analysis.nodes.map((node, index): GraphNode => {
    const goal = goals[index];
    return { ...node, execution: goal.execution, ...standings.of(goal), unapproved: goal.unapproved };
  });
  return { ...analysis, nodes };
}
