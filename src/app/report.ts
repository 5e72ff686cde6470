// Gathering what the report shows, and writing its page.
import type { ReportInput, WrittenFile } from "../../gen/types.ts";
import { summarizeWhole } from "../model/backlog/details.ts";
import { reachable } from "../model/backlog/graph.ts";
import type { GoalSummary } from "../model/backlog/summary.ts";
import { THE_GOAL } from "../model/base/errors.ts";
import { requireAtMost } from "../model/base/limits.ts";
import { storyOf } from "../model/ledger/story.ts";
import { ledgerView, needsTree } from "../model/ledger/view.ts";
import { brokenRecord } from "../stores/store.ts";
import { writeOutput } from "../system/durable.ts";
import { inputName } from "../system/input.ts";
import type { ReportedGoal } from "../views/report/parts.ts";
import { warnOfBroken } from "./backlog.ts";
import { type Context, naming, wordsOf } from "./context.ts";
import { roundsOf } from "./judge.ts";
import { within } from "./places.ts";
import { shownRun } from "./run/state.ts";
import { selectGoal } from "./select.ts";
import { survey } from "./standings.ts";

/** How much of plans, results and evidence a page quotes. Its goals share this equally. */
const QUOTED_BYTES = 32 * 1024 * 1024;
/** With more, a browser would struggle to open the page. */
const MOST_GOALS = 10_000;

/** A goal, its parts, and the goals that they name. */
function around(goals: readonly GoalSummary[], focus: string): Set<string> {
  const partsOf = Map.groupBy(goals, (goal) => goal.parent);
  const parts = new Set([focus]);
  for (const id of parts) for (const part of partsOf.get(id) ?? []) parts.add(part.id);
  return reachable(goals, [...parts]);
}

export async function writeReport(all: Context, input: ReportInput): Promise<WrittenFile> {
  const { ws, home } = all;
  const file = input.output ? ws.resolveFile(input.output) : `${home.ensure(".")}/report.html`;
  const focus = input.goal || input.goalDir ? await selectGoal(all, input) : undefined;
  if (focus) await naming(focus, ({ goals, id }) => goals.read(id));
  const context = focus ?? within(all, input.goalsRoot);
  const backlog = await context.goals.list();
  const wanted = focus && around(backlog.goals, focus.id);
  const ids = backlog.goals.map(({ id }) => id).filter((id) => wanted?.has(id) ?? true);
  requireAtMost(ids.length, MOST_GOALS, "goals on one page", "Name one goal, or a smaller --goals-root");

  const broken = backlog.broken.filter(({ goalID }) => wanted?.has(goalID) ?? true);
  const goals: ReportedGoal[] = [];
  let tree: string | undefined;
  for (const id of ids) {
    const goal = { ...context, id };
    try {
      const story = storyOf(await goal.goals.read(id, { texts: "all" }), QUOTED_BYTES / ids.length);
      const { record } = story;
      const rounds = roundsOf(goal, record);
      const isJudged = needsTree(record, rounds);
      if (isJudged) tree ??= (await (await import("../worktree/tree.ts")).readTree(ws.root)).fingerprint;
      const ledger = ledgerView(record, rounds, isJudged ? tree : undefined);
      goals.push({
        ...summarizeWhole(record),
        ...story,
        rounds,
        ledger,
        run: await shownRun(goal, record),
      });
    } catch (error) {
      if (id === focus?.id) throw ws.failure(error).naming(THE_GOAL, wordsOf(goal));
      broken.push(brokenRecord(id, wordsOf(goal), ws.failure(error)));
    }
  }
  warnOfBroken(context, broken);
  const { standings } = await survey(context, backlog);
  const { reportPage } = await import("../views/report/page.ts");
  writeOutput(
    ws,
    file,
    reportPage({ goals, broken, standings, focus: focus?.id, writtenAt: ws.system.now() }),
  );
  return { path: input.output ? inputName(input.output) : ws.relative(file), goals: goals.length };
}
