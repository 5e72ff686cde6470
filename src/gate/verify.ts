import type { LedgerItem } from "../../gen/types.ts";
import { protections } from "../domain/ledger/protection.ts";
import type { RoundResult } from "../domain/ledger/round-file.ts";
import type { GoalRecord } from "../domain/record/record.ts";
import { runRound } from "../proof/checks.ts";
import type { Workspace } from "../store/workspace.ts";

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
  const { now, progress, interruption } = ws.host;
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
