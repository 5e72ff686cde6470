import type { LedgerView } from "../../gen/types.ts";
import { type GoalHandle, keyOf } from "./context.ts";
import { type KeptRound, ledgerView, needsTree } from "./format/ledger-view.ts";
import type { GoalRecord } from "./format/record.ts";
import { readRounds } from "./home/rounds.ts";
import { readSettings, withProjectItems } from "./settings.ts";

/** The rounds that the home keeps of a goal, oldest first. */
export function roundsOf(goal: GoalHandle, record: GoalRecord): KeptRound[] {
  return readRounds(goal.home, keyOf(goal), record.goal);
}

/** An open goal with the project's checks among its items, for views. Today's settings stand in for those at its start. */
export async function withAllChecks({ ws }: GoalHandle, record: GoalRecord): Promise<GoalRecord> {
  const { spec, status } = record.goal;
  const ledger = status.outcome === "open" ? withProjectItems(spec.ledger, await readSettings(ws)) : [];
  return ledger.length > 0 ? { ...record, goal: { ...record.goal, spec: { ...spec, ledger } } } : record;
}

/** The ledger against the present tree, which is read only if some proof could have gone stale. */
export async function currentLedger(
  goal: GoalHandle,
  stored: GoalRecord,
  rounds = roundsOf(goal, stored),
): Promise<LedgerView> {
  const record = await withAllChecks(goal, stored);
  if (!needsTree(record, rounds)) return ledgerView(record, rounds);
  const { readTree } = await import("./tree/tree.ts");
  return ledgerView(record, rounds, (await readTree(goal.ws.root)).fingerprint);
}

export async function readLedger(goal: GoalHandle): Promise<LedgerView> {
  return currentLedger(goal, await goal.goals.read(goal.id, { toShow: true }));
}
