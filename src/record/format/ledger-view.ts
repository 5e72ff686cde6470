// What rounds say of each item. Rounds observe one working copy, so the home keeps them and the record does not.
import type { ItemStatus, ItemView, LedgerView, Round } from "../../../gen/types.ts";
import { excerpt } from "../../system/excerpt.ts";
import { accountOf } from "./account.ts";
import { acceptingRound, acceptingRoundPath } from "./integrity.ts";
import { goalID, type GoalRecord } from "./record.ts";
import { roundOutputs } from "./round.ts";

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

const FAILURE_BYTES = 2048;

/** Whether judging the ledger needs the present tree. A closed goal's proofs are history, and never go stale. */
export function needsTree(record: GoalRecord, rounds: readonly KeptRound[]): boolean {
  return record.goal.status.outcome === "open" && itemStatuses(record, rounds).some((entry) => entry.proven);
}

function itemState({ proven, latest }: ItemStatus, tree: string | undefined): ItemView["state"] {
  if (!proven) return "unproven";
  return tree === undefined || latest?.tree === tree ? "proven" : "stale";
}

/** The round that `finish` last judged, unless files have changed since. The home's copy of a proof says more. */
export function judgedRound(
  record: GoalRecord,
  rounds: readonly KeptRound[],
  tree?: string,
): Round | undefined {
  const proof = acceptingRound(record);
  if (proof) return rounds.find((it) => it.start && it.startedAt === proof.startedAt) ?? proof;
  return rounds.findLast((it) =>
    it.here && it.start && it.tree === (tree ?? rounds.findLast(({ here }) => here)?.tree)
  );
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
    const { tests, role, without, flaky } = round?.checks.find(({ id }) => id === item.id) ?? {};
    return {
      ...item,
      state: itemState(entry, tree),
      seenFailing: !!entry.failedIn,
      latest,
      tests,
      role,
      without,
      flaky,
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
    tests: accountOf(judgedRound(record, rounds, tree)),
    testFiles: proof?.testFiles,
    shell: proof?.shell,
    reviewer: proof?.reviewer,
    lineage: spec.lineage,
  };
}

export function isProven({ proven, total }: LedgerView): boolean {
  return total > 0 && proven === total;
}
