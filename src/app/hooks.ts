// What the hooks say to a session that has a goal. They read proofs, and never run a check.
import { ledgerView } from "../model/ledger/view.ts";
import { countBlock } from "../model/loop/patience.ts";
import { readStopCount, writeStopCount } from "../stores/home/stop-counts.ts";
import { objectionText } from "../views/objection.ts";
import { readTree } from "../worktree/tree.ts";
import { briefOf } from "./brief.ts";
import { type Context, wordsOf } from "./context.ts";
import { roundsOf } from "./judge.ts";
import { isPresent } from "./places.ts";
import { readMending } from "./recover.ts";
import { onGoal } from "./select.ts";
import { attachedGoal } from "./sessions.ts";

/** Nothing once the goal is closed or gone, since the session is then free for another. */
export async function sessionBrief(context: Context, sessionId: string): Promise<string | undefined> {
  const { goal } = attachedGoal(context, { sessionId });
  const record = isPresent(goal) ? await readMending(goal) : undefined;
  return record?.goal.status.outcome === "open" ? (await briefOf(goal, record)).markdown : undefined;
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
  const { goal } = attachedGoal(context, { sessionId });
  const record = await readMending(goal);
  const { spec, status } = record.goal;
  if (status.outcome !== "open" || status.execution !== "active" || !spec.ledger) return undefined;

  const { fingerprint } = await readTree(ws.root);
  const ledger = ledgerView(record, roundsOf(goal, record), fingerprint);
  const count = countBlock(readStopCount(home, sessionId), ledger.proven, fingerprint);
  if (!count) {
    return void ws.system.warn(`Letting the session stop without progress: ${goal.id} is still open`);
  }
  // A block that could not be counted might never end, so this comes first.
  writeStopCount(home, sessionId, count);
  return objectionText(ledger, wordsOf(goal));
}
