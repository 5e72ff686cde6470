// Keeps `--jobs` goals at work until nothing more can be done.
import type { RunResult, RunResults } from "../../../gen/types.ts";
import type { Context, GoalHandle } from "../../record/context.ts";
import { WORKSPACE_ROOT } from "../../record/format/layout.ts";
import { polling, sleep } from "../../system/clock.ts";
import { GoalError } from "../../system/errors.ts";
import { sortedSet } from "../../system/text.ts";
import { confirmTerms } from "../run/all.ts";
import type { RunOptions } from "../run/runner.ts";
import type { Supervisor } from "../run/supervisor.ts";
import { isHeldByRemoteRun, type TargetSurvey, whyNot } from "./backlog.ts";
import { type Fleet, openFleet } from "./fleet.ts";
import { removeLeftovers } from "./leftovers.ts";
import { discardSpares } from "./spares.ts";
import { followRemote } from "./target.ts";
import { workOn } from "./work.ts";

/** The open goals of the user's tree that the fleet cannot take as they are there, and why. */
async function outOfReach(
  { context, backlog, target }: Fleet,
  survey: TargetSurvey,
): Promise<Map<string, string>> {
  const uncommitted = new Set(await backlog.uncommitted());
  const reasons = new Map<string, string>();
  for (const { id, outcome } of (await context.goals.list()).goals) {
    if ((survey.goal(id)?.outcome ?? outcome) !== "open") continue;
    if (uncommitted.has(id)) reasons.set(id, "Its record is not committed, and work starts from a commit.");
    else if (survey.goal(id)) continue;
    else if (context.goals.address(id).startsWith(WORKSPACE_ROOT)) {
      reasons.set(id, "It is a workspace goal, which a remote cannot share.");
    } else reasons.set(id, `It is not on ${target.name}.`);
  }
  return reasons;
}

class Schedule {
  readonly results = new Map<string, RunResult>();
  private readonly running = new Map<string, Promise<void>>();
  /** Whether a goal has ended since the last survey began. */
  private hasNews = false;

  constructor(
    private readonly fleet: Fleet,
    private readonly first: TargetSurvey,
    readonly waiting: Set<string>,
  ) {}

  /** Gives the last survey. */
  async run(): Promise<TargetSurvey> {
    const { context, options: { jobs = 1 }, backlog, board, claimant } = this.fleet;
    const { running, results, waiting } = this;
    const patience = polling(claimant.seconds / 3);
    for (let survey = this.first;; survey = await backlog.survey()) {
      const wanted = this.isStopped()
        ? []
        : survey.ready.filter((id) => waiting.has(id) && this.isUntried(survey, id));
      for (const id of wanted.filter((it) => !survey.claims.has(it)).slice(0, jobs - running.size)) {
        waiting.delete(id);
        running.set(id, this.take(id));
      }
      // Another machine's run may die, or land what other goals wait for.
      const mustLookAgain = running.size < jobs && wanted.some((id) => isHeldByRemoteRun(survey, id));
      if (running.size === 0 && !mustLookAgain && !this.hasNews) return survey;
      board.setHeading(`${running.size} running, ${results.size} ended, ${waiting.size} waiting`);

      const woken = new AbortController();
      const signal = AbortSignal.any([woken.signal, context.ws.system.interruption()]);
      const timer = mustLookAgain ? [sleep(patience(survey.tip), signal)] : [];
      if (!this.hasNews) await Promise.race([...running.values(), ...timer]);
      woken.abort();
      this.hasNews = false;
    }
  }

  private isStopped(): boolean {
    const { context, supervisor } = this.fleet;
    return context.ws.system.interruption().aborted
      || [...this.results.values()].some(({ reason, branch }) =>
        // Stop for a cap only once a goal has reported it, so that the results say why.
        (reason === "BudgetExhausted" && supervisor.exhausted())
        // A failure before any work, such as a claim that cannot be pushed, would repeat for every goal.
        || (reason === "WorkerFailed" && !branch)
      );
  }

  /** False if another worker has parked this goal since we began, so that workers do not all retry it. */
  private isUntried({ parked }: TargetSurvey, id: string): boolean {
    const work = parked.get(id);
    return !work || work.reason === "Interrupted" || work.commit === this.first.parked.get(id)?.commit;
  }

  private async take(id: string): Promise<void> {
    const result = await workOn(this.fleet, id, (survey) => this.isUntried(survey, id));
    this.running.delete(id);
    this.hasNews = true;
    if (result) this.results.set(id, result);
    if (!result || result.reason === "Displaced") this.waiting.add(id);
    if (result?.reason === "LedgerRegressed") this.fleet.backlog.doubted.add(id);
    // With no goal left to use them, they can go while the others are still at work.
    if (this.waiting.size === 0) void discardSpares(this.fleet.folder);
  }
}

/** Works on the goals that are open now, or on `only` one. Goals made meanwhile are left alone. */
export async function runFleet(
  context: Context,
  options: RunOptions,
  supervisor: Supervisor,
  only?: string,
): Promise<RunResults> {
  const fleet = await openFleet(context, options, supervisor);
  const { target: { name, remote }, backlog } = fleet;
  for (const id of await confirmTerms(context)) backlog.doubted.add(id);
  await removeLeftovers(fleet, await backlog.survey());
  const first = await backlog.survey();
  const excluded = await outOfReach(fleet, first);
  const open = first.goals.filter(({ outcome }) => outcome === "open").map(({ id }) => id);
  const asked = only ? [only] : sortedSet([...open, ...excluded.keys()]);
  const schedule = new Schedule(fleet, first, new Set(asked.filter((id) => !excluded.has(id))));
  const last = await schedule.run().finally(() => discardSpares(fleet.folder));

  if (remote && !await followRemote(remote, last.tip)) {
    context.ws.system.warn(`Your ${remote.branch} could not follow ${name}. Pull to see what has landed`);
  }
  const { results, waiting } = schedule;
  const isOthersWork = (id: string) => waiting.has(id) && last.goal(id)?.outcome === "achieved";
  const skipped = asked.filter((id) => !results.has(id) && !isOthersWork(id));
  return {
    goals: [...results.values()].filter(({ goalID }) => !isOthersWork(goalID)),
    skipped,
    whySkipped: Object.fromEntries(skipped.map((id) => [id, excluded.get(id) ?? whyNot(last, id)])),
    spent: supervisor.spent,
  };
}

/** Runs a single goal in its own worktree. If it is already achieved, that counts as a success. */
export async function runInWorktree(
  goal: GoalHandle,
  options: RunOptions,
  supervisor: Supervisor,
): Promise<RunResult> {
  const { goals: [result], whySkipped } = await runFleet(goal, options, supervisor, goal.id);
  const why = whySkipped?.[goal.id];
  if (why) {
    throw new GoalError(
      "run-stalled",
      `Cannot run "${goal.id}": ${why}`,
      "`goal status` shows what it needs",
    );
  }
  return result ?? { goalID: goal.id, outcome: "achieved", phase: "Converged", reason: "", steps: 0 };
}
