// Running a fleet: which goals get a turn, and what is cleared up around them.
import { run as runInput } from "../../../gen/commands.ts";
import type { RunResult, RunResults } from "../../../gen/types.ts";
import { findWork, hasLanded, landedCommit } from "../../backlog/parked.ts";
import { goalRefs, isAncestor } from "../../git/commits.ts";
import { tryGit } from "../../git/git.ts";
import type { Context, GoalHandle } from "../../record/context.ts";
import { WORKSPACE_ROOT } from "../../record/format/layout.ts";
import { GoalError } from "../../system/errors.ts";
import { conform } from "../../system/formats/conform.ts";
import { holdingGoal } from "../run/loop.ts";
import type { RunOptions } from "../run/runner.ts";
import { Supervisor } from "../run/supervisor.ts";
import { type Agenda, type RunSurvey } from "./backlog.ts";
import { Checkout } from "./checkout.ts";
import { reportsCap, schedule } from "./schedule.ts";
import { followRemote } from "./target.ts";
import { type Errand, isTaken, takeTurn } from "./turn.ts";
import { discardSpares } from "./workplace.ts";

import { type Fleet, openFleet } from "./fleet.ts";

/** Takes proven work further than a branch, as pull requests do. */
export interface Delivery {
  /** Before any turn. Says which goals must not run, and why, and which have an errand. */
  begin(
    fleet: Fleet,
    only?: string,
  ): Promise<{ leftAlone?: ReadonlyMap<string, string>; errands?: ReadonlyMap<string, Errand> }>;
  /** After a goal's turn, when its work has been pushed. */
  ended?(result: RunResult): Promise<RunResult>;
  /** After the last turn. */
  finished?(results: RunResults): Promise<RunResults>;
}

/** Runs `action` on a goal's branch and workplace, unless a run has the goal. */
async function tidy(
  fleet: Fleet,
  id: string,
  tip: string,
  action: (checkout: Checkout) => Promise<void>,
): Promise<void> {
  const { context } = fleet;
  await holdingGoal({ ...context, id }, async () => {
    const checkout = new Checkout(fleet, id, tip, context.ws.system);
    await checkout.branch.locate();
    await checkout.close();
    await action(checkout);
  }).catch((error) =>
    isTaken(error) || context.ws.system.warn(`${id}: ${context.ws.failure(error).message}`)
  );
}

/** Removes a goal's workplace, and its branch here and on the remote, where that is still at `commit`. */
export async function dropBranch(fleet: Fleet, id: string, commit: string): Promise<void> {
  const { top, target: { remote } } = fleet;
  await tidy(fleet, id, commit, async ({ branch }) => {
    if (branch.commit && (branch.isPushed || await isAncestor(top, branch.commit, commit))) {
      await branch.delete();
    }
    if (await remote?.fetched(branch.name) === commit) {
      await remote!.push([{ ref: `refs/heads/${branch.name}`, from: commit }]);
    }
  });
}

/** Removes the workplaces of closed goals, and the branches that hold nothing but what has landed. */
async function removeLeftovers(fleet: Fleet, { goal, tip }: RunSurvey): Promise<void> {
  const { top } = fleet;
  for (const ref of await goalRefs(top, "refs/heads/goal")) {
    if ((goal(ref.goalID)?.outcome ?? "open") === "open") continue;
    await tidy(fleet, ref.goalID, tip, async ({ branch }) => {
      if (!branch.commit) return;
      await branch.start(undefined, tip);
      const isProven = ref.trailers.Goal === ref.goalID;
      const isSpent = branch.commit === branch.work.base
        || !branch.holdsPeoplesCommits
          && (isProven ? await hasLanded(top, ref, tip) : await branch.landedAs(tip));
      if (isSpent) await branch.delete();
    });
  }
}

/** The open goals of the user's tree that the fleet cannot take as they are there, and why. */
async function outOfReach(
  { context, backlog, target }: Fleet,
  survey: RunSurvey,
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

/** The goals whose work was proven, and must be taken up all the same. */
async function outdated({ top, options }: Fleet, survey: RunSurvey): Promise<Map<string, Errand>> {
  const errands = new Map<string, Errand>();
  for (const [id, { reason, commit }] of survey.parked) {
    if (survey.goal(id)?.outcome !== "open" || survey.ready.includes(id)) continue;
    // A person has added to a proven branch, or it no longer merges.
    const isDue = reason === "Interrupted" && await landedCommit(top, id, commit, `^${survey.tip}`)
      || reason === "Proven" && options.noLand
        && (await tryGit(top, ["merge-tree", "--write-tree", survey.tip, commit])).complaint;
    if (isDue) errands.set(id, {});
  }
  return errands;
}

/** Works on the goals that are open now, or on `only` one. */
export async function runFleet(
  context: Context,
  options: RunOptions,
  supervisor: Supervisor,
  only?: string,
  delivery?: Delivery,
): Promise<RunResults> {
  const fleet = await openFleet(context, options, supervisor);
  const { target, backlog, board, claimant } = fleet;
  await backlog.confirmTerms();
  const wishes = await delivery?.begin(fleet, only);
  await removeLeftovers(fleet, await backlog.survey());
  const chosen = await backlog.agenda(options, only, (survey) => outOfReach(fleet, survey));
  const agenda: Agenda = { ...chosen, leftAlone: new Map([...chosen.leftAlone, ...wishes?.leftAlone ?? []]) };
  const errands = new Map([...await outdated(fleet, agenda.first), ...wishes?.errands ?? []]);
  const hasErrand = (id: string, { goal, standings }: RunSurvey) =>
    errands.has(id) && goal(id)?.outcome === "open" && goal(id)!.execution !== "paused"
    && !standings.obstacle(goal(id)!);

  let isLastStarted = false;
  const results = await schedule(context.ws.system, {
    jobs: options.jobs ?? 1,
    board,
    longestWaitSeconds: claimant.seconds / 3,
    survey: () => backlog.survey(),
    isDue: (id, survey) => hasErrand(id, survey) && !survey.claims.has(id),
    async work(id, { slot, isLast, isReady }) {
      isLastStarted = isLast;
      const result = await takeTurn(
        fleet,
        id,
        slot,
        (it) => isReady(it) || hasErrand(id, it),
        errands.get(id),
      );
      // With no goal left to use them, they can go while the others are still at work.
      if (isLastStarted) void discardSpares(fleet);
      if (result?.reason === "LedgerRegressed") backlog.doubted.add(id);
      return result && (await delivery?.ended?.(result) ?? result);
    },
    // A failure before any work, such as a claim that cannot be pushed, would repeat for every goal.
    endsRun: (result) =>
      reportsCap(supervisor, result) || (result.reason === "WorkerFailed" && !result.branch),
  }, agenda).finally(() => discardSpares(fleet));

  if (target.remote && !await followRemote(target.remote, backlog.tip!)) {
    context.ws.system.warn(
      `Your ${target.branch} could not follow ${target.name}. Pull to see what has landed`,
    );
  }
  return { ...await delivery?.finished?.(results) ?? results, spent: supervisor.spent };
}

/** Runs a single goal in a workplace. If it is already achieved, that counts as a success. */
export async function runInWorkplace(
  goal: GoalHandle,
  options: RunOptions,
  supervisor: Supervisor,
  delivery?: Delivery,
): Promise<RunResult> {
  const { goals: [result], whySkipped } = await runFleet(goal, options, supervisor, goal.id, delivery);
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

/** Proves and lands parked work that a person has approved. No agent is called. */
export async function landParked(
  context: Context,
  id: string,
  { remote, ...errand }: Errand & { remote?: string },
): Promise<RunResult> {
  const into = (await findWork(context.ws.root, id, remote))?.parked?.target;
  const given = {
    agent: "false",
    reviewer: "none",
    yes: true,
    into,
    remote,
    timeout: errand.approval?.timeout,
  };
  const options = { ...conform(given, runInput.shape) as RunOptions, maxSteps: 0, planOnly: false };
  const errands = new Map([[id, errand]]);
  return runInWorkplace({ ...context, id }, options, new Supervisor(context.ws, options), {
    begin: () => Promise.resolve({ errands }),
  });
}
