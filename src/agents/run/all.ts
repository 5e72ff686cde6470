// `run --all` in the user's own tree, one goal at a time.
import type { ErrorCode, RunResult, RunResults } from "../../../gen/types.ts";
import { stalledRun } from "../../backlog/run-state.ts";
import { survey } from "../../backlog/standings.ts";
import {
  type Context,
  goalAt,
  type GoalHandle,
  readMending,
  warnOfBroken,
  withGoalInHints,
} from "../../record/context.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { DAMAGE, GoalError } from "../../system/errors.ts";
import { confirm, confirmedCopyOf, followGit } from "./confirm.ts";
import { runGoal } from "./loop.ts";
import type { RunOptions } from "./runner.ts";
import type { Supervisor } from "./supervisor.ts";

/** Someone else has the goal, or it has come to wait on another. */
const HELD: readonly ErrorCode[] = ["claimed", "run-in-progress", "prerequisites-unmet", "parts-open"];

const open = (context: Context, id: string): GoalHandle => goalAt(context, context.goals.folder(id));

/**
 * One goal's agent can reach the others' records, so all their terms are confirmed before any agent starts. Gives the
 * goals that a run saw forged: those are not achieved, whatever their records say.
 */
export async function confirmTerms(context: Context): Promise<Set<string>> {
  const forged = new Set<string>();
  for (const { id, outcome, items } of (await context.goals.list()).goals) {
    const goal = open(context, id);
    const copy = confirmedCopyOf(goal);
    if (outcome === "achieved" && copy.value?.closedByAgent) forged.add(id);
    if (outcome !== "open" || !items) continue;
    const record = await goal.goals.read(id).catch(() => undefined);
    if (!record) continue;
    await followGit(goal, copy, record);
    await confirm(goal, copy, record);
  }
  return forged;
}

/** Runs each goal that is open now, once its prerequisites are achieved. Goals made meanwhile are left alone. */
export async function runAll(
  context: Context,
  options: RunOptions,
  supervisor: Supervisor,
): Promise<RunResults> {
  const { ws: { system }, goals: store } = context;
  for (const { goalID, code } of (await store.list({ checked: true })).broken) {
    if (DAMAGE.includes(code)) await readMending(open(context, goalID));
  }
  let backlog = await store.list();
  warnOfBroken(context, backlog.broken);
  const forged = await confirmTerms(context);
  const wanted = backlog.goals.filter(({ id, outcome }) => outcome === "open" || forged.has(id));
  const waiting = new Set(wanted.map(({ id }) => id));
  const stalled = new Set<string>();
  for (const { id } of wanted.filter(({ execution }) => execution !== "active")) {
    if (await stalledRun(open(context, id))) stalled.add(id);
  }

  const goals: RunResult[] = [];
  const held: string[] = [];
  // When a cap is reached, go on until one goal has reported it, so that the results say why we stopped.
  const isCapped = () => supervisor.exhausted() && goals.at(-1)?.reason === "BudgetExhausted";
  while (!system.interruption().aborted && !isCapped()) {
    const believed = backlog.goals.map((goal): GoalSummary =>
      forged.has(goal.id) ? { ...goal, outcome: "open", execution: "active" } : goal
    );
    // Also run a waiting goal that was achieved or removed meanwhile, so that tampering is reported.
    const unmet = new Set(believed.filter(({ outcome }) => outcome !== "achieved").map(({ id }) => id));
    const { standings } = await survey(context, { ...backlog, goals: believed });
    const canStart = (goal: GoalSummary) =>
      waiting.has(goal.id) && (goal.execution === "active" || stalled.has(goal.id)) && goal.outcome === "open"
      && !standings.obstacle(goal);
    const id = [...waiting].find((it) => !unmet.has(it))
      ?? standings.inOrder(believed.filter(canStart))[0]?.id;
    if (!id) break;
    waiting.delete(id);
    system.say(`== ${id}`);
    try {
      goals.push(await withGoalInHints(open(context, id), (goal) => runGoal(goal, options, supervisor)));
      if (goals.at(-1)!.reason === "LedgerRegressed") forged.add(id);
    } catch (error) {
      if (!(error instanceof GoalError) || !HELD.includes(error.code)) throw error;
      system.say(error.message);
      held.push(id);
    }
    backlog = await store.list();
  }
  return { goals, skipped: [...held, ...waiting], spent: supervisor.spent };
}
