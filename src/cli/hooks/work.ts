// What the hooks say to a session that has a goal. They read proofs, and never run a check.
import path from "path-browserify";
import type { LedgerView, StopCount } from "../../../gen/types.ts";
import { readClaims } from "../../backlog/claims.ts";
import { onGoal } from "../../backlog/select.ts";
import { attachedGoal, readStopCount, writeStopCount } from "../../backlog/sessions.ts";
import { MAIN_WORKTREE, otherWorktrees } from "../../git/repository.ts";
import {
  type Context,
  contextOf,
  goalArguments,
  type GoalHandle,
  isPresent,
  keyOf,
  readMending,
} from "../../record/context.ts";
import { isProven, ledgerView } from "../../record/format/ledger-view.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { tagsOf } from "../../record/format/tags.ts";
import { shortID } from "../../record/format/terms.ts";
import { itemWords } from "../../record/format/wording.ts";
import { roundsOf, withAllChecks } from "../../record/ledger.ts";
import { readTree } from "../../record/tree/tree.ts";
import { briefOf } from "../../review/show.ts";
import { code, inline } from "../../system/formats/markdown.ts";
import { Workspace } from "../../system/workspace.ts";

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
  if (work?.record.goal.status.execution !== "active") return undefined;
  const { goal } = work;
  const record = await withAllChecks(goal, work.record);
  if (!record.goal.spec.ledger) return undefined;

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

// What the stop hook tells an agent that wants to stop too soon.

const ITEMS_SHOWN = 8;
const TEXT_LIMIT = 120;

/** `goal` is the words that name the goal on the command line. */
function objectionText(ledger: LedgerView, goal: string): string {
  const wayOut =
    `If it cannot go on without someone else, run \`goal pause ${goal} --as blocked --reason TEXT\` and say so.`;
  if (isProven(ledger)) {
    return `Every check of goal \`${ledger.goalID}\` passes, but it is still open. Run \`goal finish ${goal}\`.\n${wayOut}`;
  }
  const open = ledger.items.filter(({ state }) => state !== "proven");
  return [
    `Goal \`${ledger.goalID}\` is not done: ${ledger.proven} of ${ledger.total} proven on the present files.`,
    ...open.slice(0, ITEMS_SHOWN).map((it) =>
      `- ${shortID(it.id)} ${itemWords(it)}: ${inline(it.item, TEXT_LIMIT)} ${code(it.verify, TEXT_LIMIT)}`
    ),
    ...open.length > ITEMS_SHOWN ? [`- …and ${open.length - ITEMS_SHOWN} more`] : [],
    `Do the work, check it with \`goal verify ${goal}\`, and end with \`goal finish ${goal}\`.`,
    wayOut,
  ].join("\n");
}

// When the stop hook lets a session stop. Hosts barely limit how often it may refuse, so we count.

const IDLE_BLOCKS = 3;
/** Edits count as progress only for so long, or a goal that cannot be met would hold a busy agent for ever. */
const UNPRODUCTIVE_BLOCKS = 10;

/** The count after one more block, or nothing if the session should be let go. */
export function countBlock(last: StopCount | undefined, proven: number, tree: string): StopCount | undefined {
  if (!last || proven > last.proven) return { proven, tree, idle: 1, unproductive: 1 };
  const idle = tree === last.tree ? last.idle + 1 : 1;
  const unproductive = last.unproductive + 1;
  if (idle > IDLE_BLOCKS || unproductive > UNPRODUCTIVE_BLOCKS) return undefined;
  return { proven: last.proven, tree, idle, unproductive };
}
