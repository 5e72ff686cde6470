// What the hooks say to a session that has a goal. They read proofs, and never run a check.
import { judgeLedger } from "../../app/judge.ts";
import { ledgerView } from "../../model/ledger/view.ts";
import { countBlock } from "../../model/loop/patience.ts";
import { readGoal } from "../../stores/codec/load.ts";
import { selectGoal } from "../../stores/folder/select.ts";
import { readAttachedGoal } from "../../stores/home/sessions.ts";
import { StopCounter } from "../../stores/home/stop-counts.ts";
import type { Workspace } from "../../system/workspace.ts";
import { renderBrief } from "../../views/brief.ts";
import { objectionText } from "../../views/objection.ts";
import { readTree } from "../../worktree/tree.ts";
import type { HookCall } from "./call.ts";

/** Nothing once the goal is closed or gone, since the session is then free for another. */
export async function sessionBrief({ ws, sessionId }: HookCall): Promise<string | undefined> {
  const { record } = await readAttachedGoal(ws, { sessionId }).catch((error) => {
    if (ws.failure(error).code === "not-found") return { record: undefined };
    throw error;
  });
  if (record?.goal.status.outcome !== "open") return undefined;
  return renderBrief(record, await judgeLedger(ws, record), ws.goalWords());
}

export async function runBrief(ws: Workspace): Promise<string> {
  const record = await readGoal(ws, await selectGoal(ws, {}));
  return renderBrief(record, await judgeLedger(ws, record), ws.goalWords(), { advice: false });
}

/** Why the session may not stop yet, if it may not. */
export async function objection({ ws, sessionId }: HookCall): Promise<string | undefined> {
  const { record } = await readAttachedGoal(ws, { sessionId });
  const { spec, status } = record.goal;
  if (status.outcome !== "open" || status.execution !== "active" || !spec.ledger) return undefined;

  const { fingerprint } = await readTree(ws.root);
  const ledger = ledgerView(record, fingerprint);
  const counter = new StopCounter(ws, sessionId);
  const count = countBlock(counter.read(), ledger.proven, fingerprint);
  if (!count) {
    return void ws.system.warn(`Letting the session stop without progress: ${ledger.goalID} is still open`);
  }
  // A block that could not be counted might never end, so this comes first.
  counter.write(count);
  return objectionText(ledger, ws.goalWords());
}
