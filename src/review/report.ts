// Gathering what the report shows, and writing its page.
import type { BrokenRecord, GoalReview, ReportInput, WrittenFile } from "../../gen/types.ts";
import { shownRun } from "../backlog/run-state.ts";
import { selectGoal } from "../backlog/select.ts";
import { asRechecked, readStandings, type Survey } from "../backlog/standings.ts";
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
import { instantKey } from "../system/clock.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { startOf, unlessGone } from "../system/files.ts";
import { inputName } from "../system/input.ts";
import { requireAtMost } from "../system/limits.ts";
import { redact } from "../system/secrets/leaks.ts";
import { sortedBy } from "../system/text.ts";
import { HEARTBEAT_MS, stampIn } from "./page/live.ts";
import { type Report, type ReportedGoal, timelineOf } from "./page/report.ts";
import { findSubject, NO_WORK, readWork, reviewOf, type ShownWork, type Subject } from "./review.ts";
import { isApproved } from "./show.ts";
import { damage, statusOf } from "./status.ts";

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

/** Diffs take calls of git and room on the page, so only so many goals get theirs. */
const MOST_DIFFS = 40;
/** The work of achieved goals, by version, so that a watch reads it once. */
const achievedWork = new Map<string, ShownWork>();

async function reviewWithDiff(subject: Subject): Promise<GoalReview> {
  const { goal, record: { goal: { metadata, status } }, survey } = subject;
  const key = `${goal.goals.folder(goal.id)} ${metadata.creationTimestamp} ${metadata.resourceVersion}`;
  const kept = achievedWork.get(key);
  if (kept) return reviewOf(subject, kept);
  const found = await findSubject(goal, { goal: goal.id }, survey);
  const work = await readWork(found);
  // A page may be passed on, and what was never committed may hold a secret.
  if (!work.work.commit) work.diff = await redact(work.diff, goal.ws.root);
  if (status.outcome === "achieved" && work.work.place !== "parked") achievedWork.set(key, work);
  return reviewOf(found, work);
}

async function readGoal(
  goal: GoalHandle,
  survey: Survey,
  budget: number,
  tree: () => Promise<string>,
): Promise<ReportedGoal> {
  const record = await goal.goals.read(goal.id, { texts: "all" });
  const rounds = roundsOf(goal, record);
  const ledger = ledgerView(record, rounds, needsTree(record, rounds) ? await tree() : undefined);
  return {
    ...summarizeWhole(record),
    ...timelineOf(record, rounds, budget),
    words: goalArguments(goal),
    ledger: asRechecked(goal, ledger),
    criteria: criteriaWithVerdicts(record, ledger, await isApproved(goal, record)),
    run: await shownRun(goal, record),
    review: reviewOf({ goal, record, survey }, NO_WORK),
  };
}

/** Gives diffs to the goals that have work: first those that are `urgent`, then those that changed last. */
async function addDiffs(
  context: Context,
  survey: Survey,
  goals: ReportedGoal[],
  urgent: ReadonlySet<unknown>,
) {
  const hasWork = ({ id, outcome, events }: ReportedGoal) =>
    urgent.has(id) || outcome === "achieved"
    || (outcome === "open" && events.some(({ kind }) => kind === "round"));
  const rank = ({ id, record }: ReportedGoal) =>
    Number(urgent.has(id)) + instantKey(record.goal.status.observedAt);
  for (const [index, goal] of sortedBy(goals.filter(hasWork), rank).reverse().entries()) {
    const subject = { goal: { ...context, id: goal.id }, record: goal.record, survey };
    const review = index < MOST_DIFFS
      && await reviewWithDiff(subject).catch((error) => void context.ws.failure(error));
    Object.assign(goal, review ? { review } : { isDiffLeftOut: true });
  }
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
      goals.push(await readGoal(goal, found, QUOTED_BYTES / ids.length, tree));
    } catch (error) {
      if (id === focus) throw ws.failure(error).naming(THE_GOAL, goalArguments(goal));
      broken.push(brokenRecord(id, goalArguments(goal), ws.failure(error)));
    }
  }

  const { needsYou, working, ready } = await statusOf(context, found, Infinity);
  await addDiffs(
    context,
    found,
    goals,
    new Set([focus, ...[...needsYou, ...working].map(({ goalID }) => goalID)]),
  );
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

/** The page takes its file's time for a sign of life, which ends with any kill. Ctrl-C sets it back, to say so at once. */
function keepAlive(file: string, interruption: AbortSignal): void {
  const touch = (age: number) =>
    unlessGone(() => Deno.utimeSync(file, new Date(), new Date(Date.now() - age)));
  interruption.onabort = () => touch(4 * HEARTBEAT_MS);
  if (interruption.aborted) touch(4 * HEARTBEAT_MS);
  else if (Date.now() - Deno.statSync(file).mtime!.getTime() > HEARTBEAT_MS) touch(0);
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
  if (input.watch) keepAlive(ws.real(file), ws.system.interruption());
  return { path: input.output ? inputName(input.output) : ws.relative(file), goals: report.goals.length };
}
