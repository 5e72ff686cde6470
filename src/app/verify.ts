import type { LedgerItem, Verification, VerifyInput } from "../../gen/types.ts";
import { runRound } from "../exec/checks.ts";
import { GoalError, THE_GOAL } from "../model/base/errors.ts";
import { selectItems } from "../model/gate/items.ts";
import { roundFailure } from "../model/gate/obstacles.ts";
import type { KeptRound } from "../model/ledger/observations.ts";
import { protections } from "../model/ledger/protection.ts";
import { type RoundResult, toRound } from "../model/ledger/round-file.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { requireActive, requireVersion } from "../model/transitions/guards.ts";
import { keepRound, nextRoundNumber } from "../stores/home/rounds.ts";
import { childEnv, keyOf, type OpenGoal } from "./context.ts";

export interface CheckOptions {
  /** Seconds for each check. */
  timeout: number;
  checkShell?: string;
  /** Leave the round out of the home. */
  noRecord?: boolean;
}

export interface Checked {
  round: RoundResult;
  /** Where the home keeps it. */
  path?: string;
  /** All that the home keeps now. */
  rounds: KeptRound[];
}

/** Runs checks of a goal, and keeps the round. No lock is held, and the record does not change. */
export async function checkItems(
  goal: OpenGoal,
  record: GoalRecord,
  options: CheckOptions,
  items: readonly LedgerItem[] = record.goal.spec.ledger ?? [],
): Promise<Checked> {
  const { ws, home } = goal;
  const { now, progress, interruption } = ws.system;
  const number = nextRoundNumber(home, keyOf(goal));
  const round = await runRound(items, {
    root: ws.root,
    env: childEnv(goal),
    protections: protections(record),
    timeoutSeconds: options.timeout,
    shell: options.checkShell,
    signal: interruption(),
    now,
    progress,
  });
  if (options.noRecord) return { round, rounds: [] };
  return { round, ...keepRound(home, keyOf(goal), record.goal, toRound(goal.id, round), number) };
}

export async function verifyGoal(goal: OpenGoal, input: VerifyInput): Promise<Verification> {
  const record = await goal.goals.read(goal.id);
  requireVersion(record, input.expectedResourceVersion);
  if (!input.noRecord) requireActive(record);
  const items = input.item.length > 0 ? selectItems(record, input.item) : record.goal.spec.ledger;
  if (!items) {
    throw new GoalError(
      "criteria-unmet",
      `Cannot verify "${goal.id}": its ledger is empty`,
      `Run \`goal ledger add ${THE_GOAL} --item TEXT --verify COMMAND\``,
    );
  }
  const { round, path } = await checkItems(goal, record, input, items);
  return {
    goalID: goal.id,
    resourceVersion: record.goal.metadata.resourceVersion,
    passed: !roundFailure(round),
    tree: round.tree,
    items: round.checks,
    changedPaths: round.changedPaths.length > 0 ? round.changedPaths : undefined,
    evidence: path,
  };
}
