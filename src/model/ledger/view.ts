import type { ItemStatus, ItemView, LedgerView } from "../../../gen/types.ts";
import { goalID, type GoalRecord } from "../record/record.ts";
import { excerpt } from "../runners/excerpt.ts";
import { acceptingRound } from "./integrity.ts";
import { itemStatuses, type KeptRound, outputsAt } from "./observations.ts";

const FAILURE_BYTES = 2048;

/** Whether judging the ledger needs the present tree. A closed goal's proofs are history, and never go stale. */
export function needsTree(record: GoalRecord, rounds: readonly KeptRound[]): boolean {
  return record.goal.status.outcome === "open" && itemStatuses(record, rounds).some((entry) => entry.proven);
}

function itemState({ proven, latest }: ItemStatus, tree: string | undefined): ItemView["state"] {
  if (!proven) return "unproven";
  return tree === undefined || latest?.tree === tree ? "proven" : "stale";
}

/** Without a `tree`, an item is as its last check left it. */
export function ledgerView(record: GoalRecord, rounds: readonly KeptRound[], tree?: string): LedgerView {
  const { spec } = record.goal;
  const statuses = itemStatuses(record, rounds);
  const outputs = new Map<string, Map<string, string>>();
  const outputOf = (id: string, path: string): string => {
    if (!outputs.has(path)) outputs.set(path, outputsAt(record, rounds, path));
    return excerpt(outputs.get(path)!.get(id) ?? "", FAILURE_BYTES);
  };
  const proof = acceptingRound(record);
  const items = (spec.ledger ?? []).map((item, index): ItemView => {
    const entry = statuses[index];
    const { latest } = entry;
    const round = proof ?? rounds.find(({ path }) => path === latest?.evidence);
    const { tests, role, without } = round?.checks.find(({ id }) => id === item.id) ?? {};
    return {
      ...item,
      state: itemState(entry, tree),
      seenFailing: !!entry.failedIn,
      latest,
      tests,
      role,
      without,
      output: latest && latest.result !== "pass" ? outputOf(item.id, latest.evidence) : undefined,
    };
  });
  return {
    goalID: goalID(record),
    items,
    proven: items.filter((item) => item.state === "proven").length,
    total: items.length,
    alreadyMet: proof?.alreadyMet,
    start: proof?.start,
    testFiles: proof?.testFiles,
    shell: proof?.shell,
    reviewer: proof?.reviewer,
    lineage: spec.lineage,
  };
}

export function isProven({ proven, total }: LedgerView): boolean {
  return total > 0 && proven === total;
}
