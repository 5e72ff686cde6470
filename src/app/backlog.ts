// Questions about many goals.
import type { BrokenRecord, GoalList, ListInput, ReadyInput } from "../../gen/types.ts";
import { unblocked } from "../model/backlog/graph.ts";
import { listing } from "../model/backlog/listing.ts";
import type { GoalSummary } from "../model/backlog/summary.ts";
import { sortedBy } from "../model/base/text.ts";
import { refuseBroken } from "../stores/store.ts";
import { liveClaims } from "./claims.ts";
import type { Context } from "./context.ts";
import { within } from "./places.ts";

export function warnOfBroken({ ws }: Context, broken: readonly BrokenRecord[]): void {
  for (const { goalID, message, hint } of broken) ws.system.warn(`Skipped "${goalID}": ${message}\n${hint}`);
}

/** One page of `chosen`. Its goals are validated in full, so that a damaged one is not shown as healthy. */
async function page(
  context: Context,
  chosen: readonly GoalSummary[],
  input: ReadyInput,
  broken: BrokenRecord[],
): Promise<GoalList> {
  const only = listing(chosen, input, []).goals.map(({ goalID }) => goalID);
  const damaged = (await context.goals.list({ only, checked: true })).broken;
  const problems = sortedBy([...broken, ...damaged], ({ goalID }) => goalID);
  warnOfBroken(context, problems);
  const list = listing(
    chosen.filter(({ id }) => !damaged.some(({ goalID }) => goalID === id)),
    input,
    problems,
  );
  for (const row of list.goals.filter(({ items }) => items)) {
    const { readLedger } = await import("./judge.ts");
    row.passed =
      (await readLedger({ ...context, id: row.goalID })).items.filter((it) => it.state !== "unproven").length;
  }
  return list;
}

export async function listGoals(all: Context, input: ListInput): Promise<GoalList> {
  const context = within(all, input.goalsRoot);
  const { goals, broken } = await context.goals.list();
  const match = input.match?.toLowerCase();
  const chosen = goals.filter(({ id, title, outcome, execution }) =>
    outcome === (input.outcome ?? outcome) && execution === (input.execution ?? execution)
    && (!match || id.includes(match) || title.toLowerCase().includes(match))
  );
  return page(context, chosen, input, broken);
}

export async function readyGoals(all: Context, input: ReadyInput): Promise<GoalList> {
  const context = within(all, input.goalsRoot);
  const { goals, broken } = await context.goals.list();
  const claims = await liveClaims(context);
  return page(
    context,
    unblocked(goals).filter(({ id, execution }) => execution === "active" && !claims.has(id)),
    input,
    broken,
  );
}

/** Every goal, for answers that would be wrong if any record were left out. */
export async function checkedGoals(
  context: Context,
  goalsRoot: string | undefined,
  thorough = false,
): Promise<GoalSummary[]> {
  const { goals, broken } = await within(context, goalsRoot).goals.list({ checked: true, thorough });
  refuseBroken(broken);
  return goals;
}
