// Keeps `--jobs` goals at work until nothing more can be done.
import type { RunResult, RunResults } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import { WORKSPACE_ROOT } from "../../model/record/layout.ts";
import { sleep } from "../../system/sleep.ts";
import { liveClaims } from "../claims.ts";
import type { Context, OpenGoal } from "../context.ts";
import { confirmTerms } from "../run/all.ts";
import type { RunOptions } from "../run/runner.ts";
import type { Supervisor } from "../run/supervisor.ts";
import { obstacle, type Survey } from "./backlog.ts";
import { listClaims } from "./claims.ts";
import { type Fleet, openFleet } from "./fleet.ts";
import { tidy } from "./leftovers.ts";
import { followRemote } from "./target.ts";
import { workOn } from "./work.ts";

/** How often to look again while others hold goals: often at first, and rarely while nothing changes. */
const FIRST_POLL_SECONDS = 0.25;
const LAST_POLL_SECONDS = 15;

/** The open goals of the user's tree that the fleet cannot take as they are there, and why. */
async function outOfReach(
  { context, backlog, target }: Fleet,
  { goals }: Survey,
): Promise<Map<string, string>> {
  const uncommitted = new Set(await backlog.uncommitted());
  const reasons = new Map<string, string>();
  for (const { id, outcome } of (await context.goals.list()).goals) {
    if ((goals.get(id)?.outcome ?? outcome) !== "open") continue;
    if (uncommitted.has(id)) reasons.set(id, "has changes to its record that are not committed");
    else if (goals.has(id)) continue;
    else if (context.goals.address(id).startsWith(WORKSPACE_ROOT)) {
      reasons.set(id, "is a workspace goal, which a remote cannot share");
    } else reasons.set(id, `is not on ${target.name}`);
  }
  return reasons;
}

/** Who else holds which goals. `awaited` is a run on another machine, whose goal is ours to take if it dies. */
async function holders(
  { context, target, claimant }: Fleet,
): Promise<Map<string, { by: string; awaited?: boolean }>> {
  const remote = target.remote ? await listClaims(target.remote, claimant) : [];
  return new Map<string, { by: string; awaited?: boolean }>([
    ...remote.map(({ goalID, by, run }) => [goalID, { by, awaited: run }] as const),
    ...await liveClaims(context),
  ]);
}

/** Works on the goals that are open now, or on `only` one. Goals made meanwhile are left alone. */
export async function runFleet(
  context: Context,
  options: RunOptions,
  supervisor: Supervisor,
  only?: string,
): Promise<RunResults> {
  const fleet = await openFleet(context, options, supervisor);
  const { target, backlog, board } = fleet;
  const interruption = context.ws.system.interruption();
  for (const id of await confirmTerms(context)) backlog.doubted.add(id);
  await tidy(fleet, await backlog.survey());
  const first = await backlog.survey();
  const excluded = await outOfReach(fleet, first);
  const open = [...first.goals.values()].filter(({ outcome }) => outcome === "open").map(({ id }) => id);
  const waiting = new Set(only ? [only] : [...open, ...excluded.keys()]);
  const running = new Map<string, Promise<void>>();
  const results = new Map<string, RunResult>();
  let broken = false;

  async function take(id: string): Promise<void> {
    const result = await workOn(fleet, id, only ? () => true : isFresh);
    running.delete(id);
    if (result) results.set(id, result);
    if (!result || result.reason === "Displaced") waiting.add(id);
    if (result?.reason === "LedgerRegressed") backlog.doubted.add(id);
    broken ||= result?.reason === "WorkerFailed";
  }
  /** Work that another worker has given up on since we began is not tried again by each of us in turn. */
  function isFresh({ parked }: Survey, id: string): boolean {
    const work = parked.get(id);
    return !work || work.reason === "Interrupted" || work.commit === first.parked.get(id)?.commit;
  }

  let survey = first;
  let held = await holders(fleet);
  for (let poll = FIRST_POLL_SECONDS;;) {
    const stopped = interruption.aborted || broken || supervisor.exhausted();
    const wanted = survey.ready.filter(({ id }) =>
      !stopped && waiting.has(id) && !excluded.has(id) && isFresh(survey, id)
    );
    for (
      const { id } of wanted.filter(({ id }) => !held.has(id)).slice(0, (options.jobs ?? 1) - running.size)
    ) {
      waiting.delete(id);
      running.set(id, take(id));
    }
    const awaiting = running.size < (options.jobs ?? 1) && wanted.some(({ id }) => held.get(id)?.awaited);
    if (running.size === 0 && !awaiting) break;
    board.setHeading(`${running.size} running, ${results.size} ended, ${waiting.size} waiting`);

    const woken = new AbortController();
    const timer = awaiting ? [sleep(poll, AbortSignal.any([woken.signal, interruption]))] : [];
    await Promise.race([...running.values(), ...timer]).finally(() => woken.abort());
    const { tip } = survey;
    survey = await backlog.survey();
    held = await holders(fleet);
    poll = survey.tip === tip
      ? Math.min(1.5 * poll, LAST_POLL_SECONDS, fleet.claimant.seconds / 3)
      : FIRST_POLL_SECONDS;
  }

  if (target.remote && !await followRemote(target.remote, survey.tip)) {
    context.ws.system.warn(
      `Your ${target.remote.branch} could not follow ${target.name}. Pull to see what has landed`,
    );
  }
  const isDone = (id: string) => !excluded.has(id) && survey.goals.get(id)?.outcome === "achieved";
  for (const id of waiting) if (isDone(id)) results.delete(id);
  const skipped = [...waiting].filter((id) => !isDone(id) && !results.has(id)).sort();
  const why = (id: string) =>
    excluded.get(id) ?? (held.has(id) ? `is claimed by ${held.get(id)!.by}` : obstacle(survey, id));
  return {
    goals: [...results.values()],
    skipped,
    spent: supervisor.spent,
    whySkipped: Object.fromEntries(skipped.map((id) => [id, why(id)])),
  };
}

/** Like a fleet of one. A goal that turns out to be achieved already counts as a success. */
export async function runInWorktree(
  goal: OpenGoal,
  options: RunOptions,
  supervisor: Supervisor,
): Promise<RunResult> {
  const goalID = goal.id;
  const { goals: [result], whySkipped } = await runFleet(goal, options, supervisor, goalID);
  const why = whySkipped?.[goalID];
  if (why) throw new GoalError("run-stalled", `"${goalID}" ${why}`, "`goal status` shows what it needs");
  return result ?? { goalID, outcome: "achieved", phase: "Converged", reason: "", steps: 0 };
}
