import type { RunResult, RunResults } from "../../gen/types.ts";
import { unblocked } from "../domain/catalog/graph.ts";
import { goalWords } from "../store/catalog/roots.ts";
import { scan, SUMMARIES, warnOfBroken } from "../store/catalog/scan.ts";
import { recover } from "../store/record/recovery.ts";
import type { Workspace } from "../store/workspace.ts";
import { runGoal } from "./loop.ts";
import type { RunOptions } from "./session.ts";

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

  const waiting = new Set(catalog.goals.filter((goal) => goal.outcome === "open").map((goal) => goal.id));
  const goals: RunResult[] = [];
  while (!ws.host.interruption().aborted) {
    const next = unblocked(catalog.goals).find((goal) => waiting.has(goal.id) && goal.execution !== "paused");
    if (!next) break;
    waiting.delete(next.id);
    const dir = catalog.dirOf(next.id);
    ws.goalWords = () => goalWords(ws, dir);
    ws.host.say(`== ${next.id}: ${next.title}`);
    goals.push(await runGoal(ws, dir, options));
    catalog = await scan(ws, roots, SUMMARIES);
  }
  return { goals, skipped: [...waiting] };
}
