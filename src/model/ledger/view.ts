import type { ItemStatus, ItemView, LedgerView } from "../../../gen/types.ts";
import { tailBytes } from "../base/text.ts";
import { goalID, type GoalRecord } from "../record/record.ts";
import { acceptingRound } from "./integrity.ts";
import { roundOutputs } from "./round-file.ts";

const FAILURE_BYTES = 2048;

/** Whether judging the ledger needs the present tree. A closed goal's proofs are history, and never go stale. */
export function needsTree({ goal: { status } }: GoalRecord): boolean {
  return status.outcome === "open" && !!status.ledger?.some((entry) => entry.proven);
}

function itemState({ proven, latest }: ItemStatus, tree: string | undefined): ItemView["state"] {
  if (!proven) return "unproven";
  return tree === undefined || latest?.tree === tree ? "proven" : "stale";
}

/** Without a `tree`, an item is as its last check left it. */
export function ledgerView(record: GoalRecord, tree?: string): LedgerView {
  const { spec, status } = record.goal;
  const outputs = new Map<string, Map<string, string>>();
  const outputOf = (id: string, path: string): string => {
    if (!outputs.has(path)) outputs.set(path, roundOutputs(record.texts.get(path) ?? ""));
    return tailBytes(outputs.get(path)!.get(id) ?? "", FAILURE_BYTES);
  };
  const items = (spec.ledger ?? []).map((item, index): ItemView => {
    const entry = status.ledger![index];
    const { latest } = entry;
    return {
      ...item,
      state: itemState(entry, tree),
      seenFailing: !!entry.failedIn,
      latest,
      output: latest && latest.result !== "pass" ? outputOf(item.id, latest.evidence) : undefined,
    };
  });
  return {
    goalID: goalID(record),
    items,
    proven: items.filter((item) => item.state === "proven").length,
    total: items.length,
    alreadyMet: acceptingRound(record)?.alreadyMet,
    lineage: spec.lineage,
  };
}

export function isProven({ proven, total }: LedgerView): boolean {
  return total > 0 && proven === total;
}
