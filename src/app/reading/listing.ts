// Questions about many goals.
import type {
  BrokenRecord,
  GoalGraph,
  GoalList,
  ListedGoal,
  ListInput,
  ReadyInput,
} from "../../../gen/types.ts";
import { byID } from "../../model/backlog/graph.ts";
import { listedGoal, matches } from "../../model/backlog/listing.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { DEFAULT_LIMIT } from "../../model/base/limits.ts";
import { sortedBy } from "../../model/base/text.ts";
import { API_VERSION } from "../../model/record/record.ts";
import { refuseBroken } from "../../stores/store.ts";
import { graphOf } from "../../views/pictures/picture.ts";
import type { Context } from "../context.ts";
import { limitedToRoot } from "../places.ts";
import { resolveID } from "../select.ts";
import { readStandings, type Survey } from "./standings.ts";

export function warnOfBroken({ ws }: Context, broken: readonly BrokenRecord[]): void {
  for (const { goalID, message, hint } of broken) ws.system.warn(`Skipped "${goalID}": ${message}\n${hint}`);
}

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
      import("./ledger.ts"),
      import("../../model/ledger/view.ts"),
    ]);
    const record = await goals.read(id, { toShow: true });
    const rounds = roundsOf({ ...context, id }, record);
    const isJudged = needsTree(record, rounds);
    if (isJudged) tree ??= (await (await import("../../worktree/tree.ts")).readTree(ws.root)).fingerprint;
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

export async function readGraph(all: Context, goalsRoot: string | undefined): Promise<GoalGraph> {
  const goals = await checkedGoals(all, goalsRoot);
  const { standings } = await readStandings(limitedToRoot(all, goalsRoot), { goals, broken: [] });
  return graphOf(goals, standings);
}

/** Every goal, for answers that would be wrong if any record were left out. */
export async function checkedGoals(
  context: Context,
  goalsRoot: string | undefined,
  thorough = false,
): Promise<GoalSummary[]> {
  const { goals, broken } = await limitedToRoot(context, goalsRoot).goals.list({ checked: true, thorough });
  refuseBroken(broken);
  return goals;
}
