// What rounds say of each item. Rounds observe one working copy, so the home keeps them and the record does not.
import type { ItemStatus, Round } from "../../../gen/types.ts";
import type { GoalRecord } from "../record/record.ts";
import { acceptingRound, acceptingRoundPath } from "./integrity.ts";
import { roundOutputs } from "./round-file.ts";

export interface KeptRound extends Round {
  /** Where it is kept. */
  path: string;
  /** Whether it ran in this working copy. */
  here: boolean;
}

/** The proof of an achieved goal, as a round that holds everywhere. */
function proofOf(record: GoalRecord): KeptRound[] {
  const proof = acceptingRound(record);
  return proof ? [{ ...proof, path: acceptingRoundPath(record)!, here: true }] : [];
}

/** Each item's status, in ledger order. `rounds` come oldest first, after any that an older record holds. */
export function itemStatuses(record: GoalRecord, rounds: readonly KeptRound[]): ItemStatus[] {
  const stored = new Map(record.goal.status.ledger?.map((entry) => [entry.id, entry]));
  const statuses = new Map(
    record.goal.spec.ledger?.map((
      { id },
    ): [string, ItemStatus] => [id, { id, proven: false, ...stored.get(id) }]),
  );
  for (const { checks, startedAt, tree, unstable, here, path } of [...rounds, ...proofOf(record)]) {
    for (const { id, result, seenFailing } of checks) {
      const status = statuses.get(id);
      if (!status) continue;
      // A timeout or a missing program is not counted: a caller can cause either without any fault in the work.
      if (result === "fail" || seenFailing) status.failedIn ??= path;
      if (!here) continue;
      status.proven = result === "pass" && !unstable;
      status.latest = { result, startedAt, tree, evidence: path };
    }
  }
  return [...statuses.values()];
}

/** What each check printed in the round that is kept at `path`, by item ID. */
export function outputsAt(
  record: GoalRecord,
  rounds: readonly KeptRound[],
  path: string,
): Map<string, string> {
  const round = rounds.find((it) => it.path === path);
  return round
    ? new Map(round.checks.map(({ id, output = "" }) => [id, output]))
    : roundOutputs(record.texts.get(path) ?? "");
}

const RECENT_ROUNDS = 20;

/** The rounds that can go: all but the recent, each item's latest result, and its first and last failure. */
export function spentRounds(rounds: readonly KeptRound[]): KeptRound[] {
  const telling = new Map<string, KeptRound>();
  for (const round of rounds) {
    for (const { id, result } of round.checks) {
      telling.set(`latest ${id} ${round.worktree}`, round);
      if (result !== "fail") continue;
      telling.set(`last ${id}`, round);
      if (!telling.has(`first ${id}`)) telling.set(`first ${id}`, round);
    }
  }
  const kept = new Set(telling.values());
  return rounds.slice(0, -RECENT_ROUNDS).filter((round) => !kept.has(round));
}
