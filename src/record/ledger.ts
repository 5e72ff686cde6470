import type { LedgerView } from "../../gen/types.ts";
import { type GoalHandle, keyOf } from "./context.ts";
import { type KeptRound, ledgerView, needsTree } from "./format/ledger-view.ts";
import type { GoalRecord } from "./format/record.ts";
import { readRounds } from "./home/rounds.ts";

/** The rounds that the home keeps of a goal, oldest first. */
export function roundsOf(goal: GoalHandle, record: GoalRecord): KeptRound[] {
  return readRounds(goal.home, keyOf(goal), record.goal);
}

/** The ledger against the present tree, which is read only if some proof could have gone stale. */
export async function currentLedger(
  goal: GoalHandle,
  record: GoalRecord,
  rounds = roundsOf(goal, record),
): Promise<LedgerView> {
  if (!needsTree(record, rounds)) return ledgerView(record, rounds);
  const { readTree } = await import("./tree/tree.ts");
  return ledgerView(record, rounds, (await readTree(goal.ws.root)).fingerprint);
}

export async function readLedger(goal: GoalHandle): Promise<LedgerView> {
  return currentLedger(goal, await goal.goals.read(goal.id, { toShow: true }));
}
