import type { LedgerView } from "../../gen/types.ts";
import { ledgerView, needsTree } from "../model/ledger/view.ts";
import type { GoalRecord } from "../model/record/record.ts";
import type { Workspace } from "../system/workspace.ts";

/** The ledger against the present tree, which is read only if some proof could have gone stale. */
export async function judgeLedger(ws: Workspace, record: GoalRecord): Promise<LedgerView> {
  if (!needsTree(record)) return ledgerView(record);
  const { readTree } = await import("../worktree/tree.ts");
  return ledgerView(record, (await readTree(ws.root)).fingerprint);
}
