// `goal plan` beyond one goal's items: for a whole backlog, and for dividing a goal into parts.
import type { ImportReport, RunResult, RunResults } from "../../gen/types.ts";
import { chooseGoals } from "../backlog/listing.ts";
import { stalledRun } from "../backlog/run-state.ts";
import { changesFor, sourceName } from "../backlog/tasks/changes.ts";
import { partsFrom } from "../backlog/tasks/plan.ts";
import type { Source } from "../backlog/tasks/task.ts";
import { suiteChecks } from "../gate/terms/additions.ts";
import { applyChanges, refuseProblems } from "../gate/terms/import.ts";
import { type Context, type GoalHandle, warnOfBroken, withGoalInHints } from "../record/context.ts";
import { OWNER_ROOT_KEY } from "../record/format/record.ts";
import { withProjectItems } from "../record/settings.ts";
import type { GoalStore } from "../record/stores/store.ts";
import { requireOpen, requireVersion } from "../record/transitions/guards.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { plural } from "../system/text.ts";
import { lastJson } from "./loop/answers.ts";
import { splitPrompt } from "./loop/prompts.ts";
import { runGoal } from "./run/loop.ts";
import { ask } from "./run/request.ts";
import { Runner, type RunOptions } from "./run/runner.ts";
import type { Supervisor } from "./run/supervisor.ts";

/** Plans each open goal that has no checks, whether or not it is ready. One that has them is only listed. */
export async function planAll(
  context: Context,
  options: RunOptions,
  supervisor: Supervisor,
): Promise<RunResults> {
  const { system } = context.ws;
  const backlog = await context.goals.list();
  warnOfBroken(context, backlog.broken);
  // A parent is proven by its parts' checks.
  const parents = new Set(backlog.goals.map(({ parent }) => parent));
  const open = backlog.goals.filter(({ id, outcome }) => outcome === "open" && !parents.has(id));
  const { chosen: wanted, leftAlone } = await chooseGoals(context, open, options);
  const goals: RunResult[] = [];
  const whySkipped: Record<string, string> = Object.fromEntries(leftAlone);
  for (const { id, execution, items } of wanted) {
    const goal = { ...context, id };
    if (system.interruption().aborted) whySkipped[id] = "Planning was interrupted";
    else if (execution !== "active" && (items || !await stalledRun(goal))) {
      whySkipped[id] = `It is ${execution}`;
    } else {
      if (!items || options.replan) system.say(`== ${id}`);
      try {
        goals.push(await withGoalInHints(goal, () => runGoal(goal, options, supervisor)));
      } catch (error) {
        const { code, message } = context.ws.failure(error);
        if (code !== "claimed" && code !== "run-in-progress") throw error;
        whySkipped[id] = message;
      }
    }
  }
  return { goals, skipped: Object.keys(whySkipped), whySkipped, spent: supervisor.spent };
}

const CHOICE = { includeDone: false };

/** The planner's answer is a plan, and is imported like one. */
export async function splitGoal(
  goal: GoalHandle,
  options: RunOptions,
  supervisor: Supervisor,
): Promise<ImportReport> {
  const record = await goal.goals.read(goal.id);
  requireVersion(record, options.expectedResourceVersion);
  requireOpen(record);
  const { metadata, spec: { scope } } = record.goal;
  const parts = (await goal.goals.list()).goals.filter(({ parent }) => parent === goal.id);
  if (parts.length > 0 && !options.replan) {
    throw new GoalError(
      "already-exists",
      `"${goal.id}" has ${plural(parts.length, "part")} already`,
      `See them with \`goal show ${THE_GOAL}\`, or add to them with --replan`,
    );
  }

  async function changesOf(source: Source, goals: GoalStore) {
    // Hide the import marks, so that the plan can add goals but never update existing ones.
    const backlog = (await goals.list()).goals.map((it) => ({ ...it, imported: undefined }));
    const changes = changesFor(source, CHOICE, backlog);
    await refuseProblems(changes, scope);
    return changes;
  }

  const suite = await suiteChecks(goal.ws);
  const asked = await ask(new Runner(goal, options, supervisor, record.goal), {
    phase: "plan",
    prompt: splitPrompt(record, parts),
    async read(answer) {
      const planned = partsFrom(lastJson(answer, /^\{[^]*\bgoals\b/), record.goal);
      const tasks = planned.tasks.map((task) =>
        task.items?.length ? { ...task, items: withProjectItems(task.items, suite) } : task
      );
      const source = { ...planned, tasks };
      await changesOf(source, goal.goals);
      return source;
    },
  });
  if ("stall" in asked) {
    throw new GoalError(
      "run-stalled",
      asked.stall.message,
      "No part was created. Correct the cause, and run it again",
    );
  }
  const place = {
    source: sourceName(asked.answer, CHOICE),
    scope,
    ownerRoot: metadata.annotations![OWNER_ROOT_KEY],
  };
  return goal.goals.exclusively(async (goals) => {
    requireOpen(await goals.read(goal.id));
    return applyChanges({ ...goal, goals }, await changesOf(asked.answer, goals), place, false);
  });
}
