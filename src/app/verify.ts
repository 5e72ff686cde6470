import type { LedgerItem } from "../../gen/types.ts";
import { runRound } from "../exec/checks.ts";
import { protections } from "../model/ledger/protection.ts";
import type { RoundResult } from "../model/ledger/round-file.ts";
import type { GoalRecord } from "../model/record/record.ts";
import type { Workspace } from "../system/workspace.ts";

export interface CheckOptions {
  /** Seconds for each check. */
  timeout: number;
  checkShell?: string;
}

/** Runs checks of the goal in `dir`. No lock is held, so whoever records the round must look again. */
export function checkItems(
  ws: Workspace,
  dir: string,
  record: GoalRecord,
  options: CheckOptions,
  items: readonly LedgerItem[] = record.goal.spec.ledger ?? [],
): Promise<RoundResult> {
  const { now, progress, interruption } = ws.system;
  return runRound(items, {
    root: ws.root,
    env: ws.childEnv(dir),
    protections: protections(record),
    timeoutSeconds: options.timeout,
    shell: options.checkShell,
    signal: interruption(),
    now,
    progress,
  });
}
