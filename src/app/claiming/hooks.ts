// What the hooks say to a session that has a goal. They read proofs, and never run a check.
import path from "path-browserify";
import { ledgerView } from "../../model/ledger/view.ts";
import { countBlock } from "../../model/loop/patience.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { tagsOf } from "../../model/record/tags.ts";
import { readClaims } from "../../stores/home/claims.ts";
import { readStopCount, writeStopCount } from "../../stores/home/stop-counts.ts";
import { MAIN_WORKTREE, otherWorktrees } from "../../system/repository.ts";
import { Workspace } from "../../system/workspace.ts";
import { objectionText } from "../../views/objection.ts";
import { readTree } from "../../worktree/tree.ts";
import { type Context, contextOf, goalArguments, type GoalHandle, keyOf } from "../context.ts";
import { readMending } from "../editing/recover.ts";
import { isPresent } from "../places.ts";
import { briefOf } from "../reading/brief.ts";
import { roundsOf } from "../reading/ledger.ts";
import { onGoal } from "../select.ts";
import { attachedGoal } from "./sessions.ts";

interface Work {
  goal: GoalHandle;
  record: GoalRecord;
}

/**
 * The workspaces in which a session's work may lie, likeliest first. A session that has moved into a linked worktree
 * works there. One whose host stays in the main worktree may have claimed its goal in another.
 */
function* workplaces(context: Context, goal: GoalHandle, sessionId: string): Generator<Context> {
  const { ws, home: { repository, worktree } } = context;
  const at = (root: string) => contextOf(new Workspace(ws.system, root));
  const claim = worktree === MAIN_WORKTREE ? readClaims(context.home).get(keyOf(goal)) : undefined;
  if (claim?.sessionID === sessionId && claim.worktree !== worktree && ws.disk.stat(claim.folder)) {
    yield at(claim.folder);
  }
  yield context;
  // An uncommitted goal exists in one worktree only, so look in the others too.
  for (const top of repository ? otherWorktrees(ws, repository) : []) {
    const root = path.join(top, path.relative(repository!.top, ws.root));
    if (ws.disk.stat(root)) yield at(root);
  }
}

/** The goal that has taken the place of this one, through any number of supersessions. */
async function latestOf(goal: GoalHandle, seen: readonly string[] = []): Promise<Work> {
  const record = await readMending(goal);
  const id = record.goal.status.outcome === "superseded" && tagsOf(record.goal).successor;
  return id && goal.goals.has(id) && !seen.includes(id)
    ? latestOf({ ...goal, id }, [...seen, id])
    : { goal, record };
}

/** The open goal that a session works on. Nothing once it is closed or gone, as the session is then free for another. */
async function workOf(context: Context, sessionId: string): Promise<Work | undefined> {
  const attachedIn = (place: Context) => attachedGoal(place, { sessionId }).goal;
  for (const place of workplaces(context, attachedIn(context), sessionId)) {
    const goal = attachedIn(place);
    if (!isPresent(goal)) continue;
    const work = await latestOf(goal);
    return work.record.goal.status.outcome === "open" ? work : undefined;
  }
}

function whereabouts({ ws }: Context, goal: GoalHandle): string {
  return goal.ws.root === ws.root
    ? ""
    : `\nThe goal is in the worktree ${goal.ws.root}. Run its commands there.`;
}

export async function sessionBrief(context: Context, sessionId: string): Promise<string | undefined> {
  const work = await workOf(context, sessionId);
  return work && (await briefOf(work.goal, work.record)).markdown + whereabouts(context, work.goal);
}

export function runBrief(context: Context): Promise<string> {
  return onGoal(
    context,
    {},
    async (goal) => (await briefOf(goal, await readMending(goal), { advice: false })).markdown,
  );
}

/** Why the session may not stop yet, if it may not. */
export async function objection(context: Context, sessionId: string): Promise<string | undefined> {
  const { ws, home } = context;
  const work = await workOf(context, sessionId);
  if (work?.record.goal.status.execution !== "active" || !work.record.goal.spec.ledger) return undefined;
  const { goal, record } = work;

  const { fingerprint } = await readTree(goal.ws.root);
  const ledger = ledgerView(record, roundsOf(goal, record), fingerprint);
  const count = countBlock(readStopCount(home, sessionId), ledger.proven, fingerprint);
  if (!count) {
    return void ws.system.warn(`Letting the session stop without progress: ${goal.id} is still open`);
  }
  // Store the count before objecting. If it could not be stored, the session might be held for ever.
  writeStopCount(home, sessionId, count);
  return objectionText(ledger, goalArguments(goal)) + whereabouts(context, goal);
}
