import type { RunResult, RunResults } from "../../../gen/types.ts";
import { unblocked } from "../../model/backlog/graph.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { DAMAGE } from "../../model/base/errors.ts";
import { termsOf } from "../../model/ledger/terms.ts";
import { readRun } from "../../stores/home/runs.ts";
import { warnOfBroken } from "../backlog.ts";
import { liveClaims } from "../claims.ts";
import { type Context, naming, type OpenGoal } from "../context.ts";
import { goalAt } from "../places.ts";
import { readMending } from "../recover.ts";
import { confirmedCopyOf, runGoal } from "./loop.ts";
import type { RunOptions } from "./runner.ts";

/** Runs each goal that is open now, once its prerequisites are achieved. Goals made meanwhile are left alone. */
export async function runAll(context: Context, options: RunOptions): Promise<RunResults> {
  const { ws, home, goals: store } = context;
  const open = (id: string): OpenGoal => goalAt(context, store.folder(id));
  for (const { goalID, code } of (await store.list({ checked: true })).broken) {
    if (DAMAGE.includes(code)) await readMending(open(goalID));
  }
  let backlog = await store.list();
  warnOfBroken(context, backlog.broken);

  const copyOf = (id: string) => confirmedCopyOf(open(id));
  // A goal that a run saw forged is not achieved, whatever its record says. Running it says so again.
  const forged = new Set(
    backlog.goals.filter(({ id, outcome }) => outcome === "achieved" && copyOf(id).value?.closedByAgent).map((
      { id },
    ) => id),
  );
  const waiting = new Set(
    backlog.goals.filter(({ id, outcome }) => outcome === "open" || forged.has(id)).map(({ id }) => id),
  );
  const stalled = new Set<string>();
  for (const { id, lifecycle } of backlog.goals.filter(({ id, execution }) =>
    waiting.has(id) && execution !== "active"
  )) {
    if (readRun(home, store.key(id), (await store.read(id)).goal)?.stalledGeneration === lifecycle) {
      stalled.add(id);
    }
  }
  // One goal's agent can reach the others' records, so all their terms are confirmed before any agent starts.
  for (const { id, items } of backlog.goals.filter(({ id }) => waiting.has(id))) {
    const copy = copyOf(id);
    if (items && !copy.value) copy.update({ terms: termsOf(await store.read(id)) });
  }

  const goals: RunResult[] = [];
  while (!ws.system.interruption().aborted) {
    const believed = backlog.goals.map((goal): GoalSummary =>
      forged.has(goal.id) ? { ...goal, outcome: "open", execution: "active" } : goal
    );
    // A goal that has been achieved or has vanished while it waited is run too, which checks it against its terms.
    const claims = await liveClaims(context);
    const unmet = new Set(believed.filter(({ outcome }) => outcome !== "achieved").map(({ id }) => id));
    const id = [...waiting].find((it) => !unmet.has(it))
      ?? unblocked(believed).find((goal) =>
        waiting.has(goal.id) && (goal.execution === "active" || stalled.has(goal.id))
        && (!claims.has(goal.id)
          || (!claims.get(goal.id)!.run && claims.get(goal.id)!.worktree === home.worktree))
      )?.id;
    if (!id) break;
    waiting.delete(id);
    ws.system.say(`== ${id}`);
    const result = await naming(open(id), (goal) => runGoal(goal, options));
    if (result.reason === "LedgerRegressed") forged.add(id);
    goals.push(result);
    backlog = await store.list();
  }
  return { goals, skipped: [...waiting] };
}
