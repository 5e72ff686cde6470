import type { RunResult, RunResults } from "../../../gen/types.ts";
import { unblocked } from "../../model/backlog/graph.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { termsOf } from "../../model/ledger/terms.ts";
import { readGoal } from "../../stores/codec/load.ts";
import { recover } from "../../stores/folder/recovery.ts";
import { goalWords } from "../../stores/folder/roots.ts";
import { scan, SUMMARIES, warnOfBroken } from "../../stores/folder/scan.ts";
import { ConfirmedCopy } from "../../stores/home/confirmed.ts";
import type { Workspace } from "../../system/workspace.ts";
import { runGoal } from "./loop.ts";
import type { RunOptions } from "./runner.ts";

/** Runs each goal that is open now, once its prerequisites are achieved. Goals made meanwhile are left alone. */
export async function runAll(
  ws: Workspace,
  roots: readonly string[],
  options: RunOptions,
): Promise<RunResults> {
  let catalog = await scan(ws, roots, SUMMARIES);
  const cutShort = catalog.broken.filter(({ code }) => code === "publication-incomplete");
  for (const { goalID } of cutShort) await recover(ws, catalog.dirOf(goalID));
  if (cutShort.length > 0) catalog = await scan(ws, roots, SUMMARIES);
  warnOfBroken(ws, catalog.broken);

  const copyOf = (id: string) => new ConfirmedCopy(ws, catalog.dirOf(id));
  // A goal that a run saw forged is not achieved, whatever its record says. Running it says so again.
  const forged = new Set(
    catalog.goals.filter(({ id, outcome }) => outcome === "achieved" && copyOf(id).value?.closedByAgent).map((
      { id },
    ) => id),
  );
  const waiting = new Set(
    catalog.goals.filter(({ id, outcome }) => outcome === "open" || forged.has(id)).map(({ id }) => id),
  );
  const dirs = new Map([...waiting].map((id) => [id, catalog.dirOf(id)]));
  // One goal's agent can reach the others' records, so all their terms are confirmed before any agent starts.
  for (const { id, items } of catalog.goals.filter(({ id }) => waiting.has(id))) {
    const copy = copyOf(id);
    if (items && !copy.value) copy.update({ terms: termsOf(await readGoal(ws, catalog.dirOf(id))) });
  }

  const goals: RunResult[] = [];
  while (!ws.system.interruption().aborted) {
    const believed = catalog.goals.map((goal): GoalSummary =>
      forged.has(goal.id) ? { ...goal, outcome: "open", execution: "active" } : goal
    );
    // A goal that has been achieved or has vanished while it waited is run too, which checks it against its terms.
    const open = new Set(believed.filter(({ outcome }) => outcome !== "achieved").map(({ id }) => id));
    const id = [...waiting].find((it) => !open.has(it))
      ?? unblocked(believed).find((goal) =>
        waiting.has(goal.id) && (goal.execution === "active" || goal.stalled)
      )?.id;
    if (!id) break;
    waiting.delete(id);
    const dir = dirs.get(id)!;
    ws.goalWords = () => goalWords(ws, dir);
    ws.system.say(`== ${id}`);
    const result = await runGoal(ws, dir, options);
    if (result.reason === "LedgerRegressed") forged.add(id);
    goals.push(result);
    catalog = await scan(ws, roots, SUMMARIES);
  }
  return { goals, skipped: [...waiting] };
}
