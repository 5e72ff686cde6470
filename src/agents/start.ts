// Handing out work.
import type { ReleasedClaim, StartedGoal, StartInput, UnclaimInput } from "../../gen/types.ts";
import {
  alreadyClaimed,
  callerName,
  type Claimant,
  dropLapsedClaims,
  IDLE_SECONDS,
  isHeldBy,
  liveClaims,
  putClaim,
  unclaim,
} from "../backlog/claims.ts";
import { selectGoal } from "../backlog/select.ts";
import { readStandings, type Survey } from "../backlog/standings.ts";
import { refusalFor } from "../gate/finish.ts";
import {
  type Context,
  goalArguments,
  type GoalHandle,
  limitedToRoot,
  warnOfBroken,
  withGoalInHints,
} from "../record/context.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { type GoalSummary, summarize } from "../record/format/summary.ts";
import { hasProjectChecks } from "../record/settings.ts";
import { type Backlog, brokenRecord } from "../record/stores/store.ts";
import { requireActive } from "../record/transitions/guards.ts";
import { briefOf } from "../review/show.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";

interface Taken {
  goal: GoalHandle;
  record: GoalRecord;
  /** This worktree held the goal already. */
  isResumed: boolean;
  /** The goals as they were when it was taken. */
  backlog: Backlog;
}

/** The goals that may be taken when none is named. With `--as`, one's own come first, and other people's last. */
function candidates(
  { standings, claims }: Survey,
  { as, sessionId }: StartInput,
  refused: ReadonlySet<string>,
): GoalSummary[] {
  const rank = ({ assignee }: GoalSummary) => !as ? 0 : assignee === as ? 0 : assignee ? 2 : 1;
  // A session that has lost its context gets its own goal again.
  const own = [...claims].filter(([, claim]) => sessionId && claim.sessionID === sessionId)
    .flatMap(([id]) => standings.waits.goals.get(id) ?? []).filter((goal) =>
      standings.of(goal).state === "working"
    );
  return [
    ...own,
    ...standings.ready().filter(({ id }) => !refused.has(id)).sort((a, b) => rank(a) - rank(b)),
  ];
}

function nothingReady({ goals }: Survey): GoalError {
  return goals.some(({ outcome }) => outcome === "open")
    ? new GoalError(
      "not-found",
      "No goal is ready",
      "`goal status` shows who works on what, and what needs a person",
    )
    : new GoalError("not-found", "No goal is open", "Create one with `goal init --title TEXT`");
}

/** Claims a goal in this repository, or throws why it cannot be started. The backlog is locked. */
async function claim(goal: GoalHandle, backlog: Survey, claimant: Claimant): Promise<Taken> {
  const { standings, claims } = backlog;
  const record = await goal.goals.read(goal.id, { toShow: true });
  requireActive(record);
  const obstacle = standings.obstacle(summarize(record.goal));
  if (obstacle) throw refusalFor(goal, obstacle);
  const held = claims.get(goal.id);
  const isOwnSession = !!claimant.sessionID && held?.sessionID === claimant.sessionID;
  if (held && !isOwnSession && !isHeldBy(goal.home, held, claimant)) throw alreadyClaimed(goal, held);
  putClaim(goal, claimant, held);
  return { goal, record, isResumed: held?.worktree === goal.home.worktree, backlog };
}

/** Takes the named goal, or else the best that can be had. `refused` are those that another clone holds. */
function take(
  context: Context,
  named: GoalHandle | undefined,
  input: StartInput,
  by: string,
  refused: ReadonlySet<string>,
): Promise<Taken> {
  const claimant = { by, sessionID: input.sessionId };
  return context.goals.exclusively(async () => {
    const found = await readStandings(context);
    dropLapsedClaims(context, found.claims);
    if (named) return withGoalInHints(named, () => claim(named, found, claimant));
    for (const { id } of candidates(found, input, refused)) {
      const goal = { ...context, id };
      try {
        return await claim(goal, found, claimant);
      } catch (error) {
        const failure = context.ws.failure(error);
        if (failure.code === "io-error") throw failure;
        warnOfBroken(context, [brokenRecord(id, goalArguments(goal), failure)]);
      }
    }
    throw nothingReady(found);
  });
}

/** Takes a goal here and then on the remote, going on to the next if another clone was faster. */
async function takeShared(
  context: Context,
  named: GoalHandle | undefined,
  input: StartInput,
  by: string,
): Promise<Taken> {
  const { openShared, takeClaim } = await import("../backlog/remote-claims.ts");
  const { remote, claims, closed } = await openShared(context, input.remote!);
  const refused = new Set([...claims.map(({ goalID }) => goalID), ...closed]);
  for (;;) {
    const taken = await take(context, named, input, by, refused);
    const { goal, record } = taken;
    if (record.goal.spec.scope !== "project") return taken;
    const held = !closed.has(goal.id)
      && await takeClaim(remote, goal.id, { by, seconds: IDLE_SECONDS, run: false }).catch((error) => {
        if (!taken.isResumed) unclaim(goal);
        throw error;
      });
    if (held) return taken;
    unclaim(goal);
    refused.add(goal.id);
    if (!named) continue;
    throw closed.has(goal.id)
      ? new GoalError(
        "goal-closed",
        `"${goal.id}" is closed on ${input.remote}`,
        "Pull, and then run `goal status`",
      )
      : new GoalError(
        "claimed",
        `"${goal.id}" is claimed in another clone`,
        `Take another with \`goal start --remote ${input.remote}\``,
      );
  }
}

export async function startGoal(all: Context, input: StartInput): Promise<StartedGoal> {
  const named = input.goal || input.goalDir ? await selectGoal(all, input) : undefined;
  const context = named ?? limitedToRoot(all, input.goalsRoot);
  const by = await callerName(all.ws, input.as);
  const { goal, record, backlog } =
    await (input.remote ? takeShared(context, named, input, by) : take(context, named, input, by, new Set()));
  if (record.goal.spec.ledger || await hasProjectChecks(goal.ws)) {
    await (await import("../gate/work/start.ts")).moveStart(goal);
  }
  if (input.sessionId) {
    await (await import("../backlog/sessions.ts")).attachSession(
      goal,
      { sessionId: input.sessionId },
      record,
    );
  }
  return { goalID: goal.id, claimedBy: by, brief: (await briefOf(goal, record, { backlog })).markdown };
}

export async function unclaimGoal(goal: GoalHandle, { remote }: UnclaimInput): Promise<ReleasedClaim> {
  const held = (await liveClaims(goal)).get(goal.id);
  if (held?.run) {
    throw new GoalError(
      "run-in-progress",
      `A run holds "${goal.id}"`,
      `Stop it with \`goal pause ${THE_GOAL} --reason TEXT\``,
    );
  }
  if (remote) {
    const { openShared, releaseClaim } = await import("../backlog/remote-claims.ts");
    await releaseClaim((await openShared(goal, remote)).remote, goal.id);
  }
  unclaim(goal);
  return { goalID: goal.id, wasClaimedBy: held?.by };
}
