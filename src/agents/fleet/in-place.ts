// `run --all` in the user's own tree, one goal at a time.
import type { ErrorCode, RunResults } from "../../../gen/types.ts";
import { type Context, goalAt, withGoalInHints } from "../../record/context.ts";
import { GoalError } from "../../system/errors.ts";
import { runGoal } from "../run/loop.ts";
import type { RunOptions } from "../run/runner.ts";
import type { Supervisor } from "../run/supervisor.ts";
import { RunBacklog } from "./backlog.ts";
import { reportsCap, schedule } from "./schedule.ts";

/** Someone else has the goal, or it has come to wait on another. */
const HELD: readonly ErrorCode[] = ["claimed", "run-in-progress", "prerequisites-unmet", "parts-open"];

export async function runAll(
  context: Context,
  options: RunOptions,
  supervisor: Supervisor,
): Promise<RunResults> {
  const { ws: { system }, home, goals } = context;
  const backlog = new RunBacklog(context);
  await backlog.confirmTerms();
  const results = await schedule(system, {
    jobs: 1,
    survey: () => backlog.survey(),
    // A goal that was forged, achieved or removed while it waited is run too, so that tampering is reported.
    isDue: (id, { goal, ready, claims }) =>
      backlog.doubted.has(id) || (goal(id)?.outcome ?? "achieved") === "achieved"
      || (ready.includes(id) && claims.get(id)?.worktree === home.worktree && !claims.get(id)!.run),
    async work(id) {
      system.say(`== ${id}`);
      try {
        const result = await withGoalInHints(
          goalAt(context, goals.folder(id)),
          (it) => runGoal(it, options, supervisor),
        );
        if (result.reason === "LedgerRegressed") backlog.doubted.add(id);
        return result;
      } catch (error) {
        if (!(error instanceof GoalError) || !HELD.includes(error.code)) throw error;
        return `${error.message}.`;
      }
    },
    endsRun: (result) => reportsCap(supervisor, result),
  }, await backlog.agenda(options));
  return { ...results, spent: supervisor.spent };
}
