// Gathering what the report shows, and writing its page.
import type { BrokenRecord, ReportInput, WrittenFile } from "../../gen/types.ts";
import { shownRun } from "../backlog/run-state.ts";
import { selectGoal } from "../backlog/select.ts";
import { readStandings, type Survey } from "../backlog/standings.ts";
import { reachable } from "../backlog/states/graph.ts";
import {
  type Context,
  goalArguments,
  type GoalHandle,
  limitedToRoot,
  warnOfBroken,
  withGoalInHints,
} from "../record/context.ts";
import { criteriaWithVerdicts } from "../record/format/approvals.ts";
import { ledgerView, needsTree } from "../record/format/ledger-view.ts";
import { summarizeWhole } from "../record/format/summary.ts";
import { writeOutput } from "../record/home/user-files.ts";
import { roundsOf } from "../record/ledger.ts";
import { brokenRecord } from "../record/stores/store.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { startOf } from "../system/files.ts";
import { inputName } from "../system/input.ts";
import { requireAtMost } from "../system/limits.ts";
import { stampIn } from "./page/live.ts";
import { type Report, type ReportedGoal, storyOf } from "./page/report.ts";
import { isApproved } from "./show.ts";
import { damage, readStatus } from "./status.ts";

/** How much of notes, output and files a page quotes. Its goals share this equally. */
const QUOTED_BYTES = 32 * 1024 * 1024;
/** With more, a browser would struggle to open the page. */
const MOST_GOALS = 10_000;

/** A goal and its parts, with the goals that they name and those that replaced any of them. */
function around({ goals, standings }: Survey, focus: string): Set<string> {
  const found = reachable(goals, [focus, ...standings.waits.descendants(focus).map(({ id }) => id)]);
  for (const id of found) {
    const goal = standings.waits.goals.get(id);
    const successor = goal && standings.successor(goal);
    if (successor && !found.has(successor)) {
      for (const next of reachable(goals, [successor])) found.add(next);
    }
  }
  return found;
}

async function readGoal(
  goal: GoalHandle,
  budget: number,
  tree: () => Promise<string>,
): Promise<ReportedGoal> {
  const record = await goal.goals.read(goal.id, { texts: "all" });
  const rounds = roundsOf(goal, record);
  const ledger = ledgerView(record, rounds, needsTree(record, rounds) ? await tree() : undefined);
  return {
    ...summarizeWhole(record),
    ...storyOf(record, rounds, budget),
    words: goalArguments(goal),
    ledger,
    criteria: criteriaWithVerdicts(record, ledger, await isApproved(goal, record)),
    run: await shownRun(goal, record),
  };
}

async function readReport(context: Context, focus: string | undefined): Promise<Report> {
  const { ws } = context;
  const found = await readStandings(context);
  const wanted = focus ? around(found, focus) : undefined;
  const isWanted = ({ goalID }: { goalID: string }) => wanted?.has(goalID) ?? true;
  const ids = found.goals.map(({ id }) => id).filter((goalID) => isWanted({ goalID }));
  requireAtMost(ids.length, MOST_GOALS, "goals on one page", "Name one goal, or a smaller --goals-root");

  let fingerprint: string | undefined;
  const tree = async () =>
    fingerprint ??= (await (await import("../record/tree/tree.ts")).readTree(ws.root)).fingerprint;
  const goals: ReportedGoal[] = [];
  const broken: BrokenRecord[] = found.broken.filter(isWanted);
  for (const id of ids) {
    const goal = { ...context, id };
    try {
      goals.push(await readGoal(goal, QUOTED_BYTES / ids.length, tree));
    } catch (error) {
      if (id === focus) throw ws.failure(error).naming(THE_GOAL, goalArguments(goal));
      broken.push(brokenRecord(id, goalArguments(goal), ws.failure(error)));
    }
  }

  const { needsYou, working, ready } = await readStatus(context, { limit: Infinity });
  const named = new Set(needsYou.filter(({ kind }) => kind === "damage").map(({ goalID }) => goalID));
  return {
    goals,
    broken,
    focus,
    standings: found.standings,
    // Every record was read in full here, which may have found more damage than a status does.
    needsYou: [
      ...needsYou.filter(isWanted),
      ...broken.filter(({ goalID }) => !named.has(goalID)).map(damage),
    ],
    working: working.filter(isWanted),
    ready: ready.filter(isWanted),
  };
}

/** A page among the project's files would change the tree whenever a check had run, so no proof could ever hold. */
async function refuseInTree({ ws, home }: Context, file: string): Promise<void> {
  const target = ws.real(file);
  const name = ws.relative(target);
  if (/^(\.\.|\.git)\//.test(name) || target.startsWith(`${home.local}/`)) return;
  if (await (await import("../record/tree/tree.ts")).isIgnoredFolder(ws.root, name)) return;
  throw new GoalError(
    "invalid-input",
    `Cannot keep ${name} current: it is among the project's files, so each update would make every proof stale`,
    "Leave out --output, or name a file that git ignores or that lies outside the project",
  );
}

/** How much of a page is read to find its stamp. */
const HEAD_BYTES = 1024;

export async function writeReport(all: Context, input: ReportInput): Promise<WrittenFile> {
  const { ws, home } = all;
  const file = input.output ? ws.resolveFile(input.output) : `${home.ensure(".")}/report.html`;
  const focus = input.goal || input.goalDir ? await selectGoal(all, input) : undefined;
  if (focus) await withGoalInHints(focus, ({ goals, id }) => goals.read(id));
  const context = focus ?? limitedToRoot(all, input.goalsRoot);
  const report = await readReport(context, focus?.id);

  const { reportPage } = await import("./page/page.ts");
  const last = input.watch && ws.disk.stat(ws.real(file))?.isFile
    ? stampIn(startOf(ws.real(file), HEAD_BYTES))
    : undefined;
  const key = input.watch ? last?.key ?? ws.system.randomHex(32) : undefined;
  const { html, version } = reportPage(report, ws.system.now(), key);
  if (input.watch && input.output) await refuseInTree(all, file);
  if (!last || last.version !== version) {
    warnOfBroken(context, report.broken);
    writeOutput(ws, file, html);
  }
  return { path: input.output ? inputName(input.output) : ws.relative(file), goals: report.goals.length };
}
