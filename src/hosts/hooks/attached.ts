// What the hooks say to a session that has a goal. They read proofs, and never run a check.
import { ledgerView } from "../../domain/ledger/view.ts";
import { countBlock } from "../../domain/run/patience.ts";
import { judgeLedger } from "../../gate/judge.ts";
import { readTree } from "../../proof/tree.ts";
import { selectGoal } from "../../store/catalog/select.ts";
import { readGoal } from "../../store/read/load.ts";
import { readAttachedGoal } from "../../store/sessions.ts";
import { StopCounter } from "../../store/stop-counts.ts";
import type { Workspace } from "../../store/workspace.ts";
import { renderBrief } from "../../views/brief.ts";
import { objectionText } from "../../views/objection.ts";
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
    return void ws.host.warn(`Letting the session stop without progress: ${ledger.goalID} is still open`);
  }
  // A block that could not be counted might never end, so this comes first.
  counter.write(count);
  return objectionText(ledger, ws.goalWords());
}
