// What a ledger goal must satisfy at every load.
import type { Caveat, ItemStatus, Round } from "../../../gen/types.ts";
import { ownEvidence } from "./evidence.ts";
import { ATTEMPTS, GOAL_FILE, WITNESS_FILE } from "./layout.ts";
import { goalID, type GoalRecord } from "./record.ts";
import { roundHeader } from "./round.ts";
import { itemID, nameItem, storedRegressions } from "./terms.ts";

export function acceptingRoundPath(record: GoalRecord): string | undefined {
  const { acceptedAttemptID } = record.goal.status;
  if (!acceptedAttemptID) return undefined;
  return ownEvidence(record, "round").findLast(({ path }) =>
    path.startsWith(`${ATTEMPTS}/${acceptedAttemptID}/`)
  )?.path;
}

/** The rounds that the status cites, which a loaded record must hold in `texts`. */
export function citedRoundPaths(record: GoalRecord): string[] {
  const { ledger = [] } = record.goal.status;
  if (!record.goal.spec.ledger) return [];
  const cited = new Set([
    acceptingRoundPath(record),
    ...ledger.flatMap((it) => [it.latest?.evidence, it.failedIn]),
  ]);
  return ownEvidence(record, "round").map(({ path }) => path).filter((path) => cited.has(path));
}

function readRound(record: GoalRecord, path: string | undefined): Round | undefined {
  const header = roundHeader(record.texts.get(path ?? ""));
  return header?.goalID === goalID(record) ? header : undefined;
}

/** The round with which `finish` achieved the goal. */
export function acceptingRound(record: GoalRecord): Round | undefined {
  const round = readRound(record, acceptingRoundPath(record));
  return round?.accepted ? round : undefined;
}

/** Where an item's stored status disagrees with the round that it cites. */
function* proofProblems(record: GoalRecord, statuses: readonly ItemStatus[]): Generator<string> {
  const rounds = new Map(
    citedRoundPaths(record).map((path) => {
      const round = readRound(record, path);
      return [
        path,
        round && { ...round, results: new Map(round.checks.map(({ id, result }) => [id, result])) },
      ];
    }),
  );
  const items = new Map(record.goal.spec.ledger!.map((item) => [item.id, item]));
  for (const { id, proven, latest, failedIn } of statuses) {
    const name = nameItem(items.get(id) ?? { id, item: "" });
    if (!items.has(id)) yield `status.ledger names ${id}, which is not an item`;
    const round = rounds.get(latest?.evidence ?? "");
    const recorded = !latest
      || (round?.results.get(id) === latest.result && round.tree === latest.tree
        && round.startedAt === latest.startedAt);
    if (!recorded) yield `the result of the item ${name} is not the one in its evidence`;
    else if (proven !== (latest?.result === "pass" && !round?.unstable)) {
      yield `the item ${name} is marked ${proven ? "proven" : "unproven"}, which no recorded check bears out`;
    }
    if (failedIn && rounds.get(failedIn)?.results.get(id) !== "fail") {
      yield `the item ${name} is marked as seen failing, which no recorded check bears out`;
    }
  }
  if (record.goal.status.outcome !== "achieved") return;
  const passed = new Set(
    acceptingRound(record)?.checks.filter((it) => it.result === "pass").map((it) => it.id),
  );
  // A merge of two branches that both finished the goal keeps the caveats of both.
  const stated = record.goal.status.caveats ?? [];
  const isStated = (it: Caveat) =>
    stated.some(({ kind, detail }) => kind === it.kind && detail === it.detail);
  if (!(acceptingRound(record)?.caveats ?? []).every(isStated)) {
    yield "status.caveats is not what the proof says";
  }
  if (![...items.keys()].every((id) => passed.has(id))) {
    yield "the outcome is achieved, but `goal finish` did not prove every item";
  }
}

function* problems(record: GoalRecord): Generator<string> {
  const { ledger: items = [], type } = record.goal.spec;
  const { ledger: statuses = [], baselineTree } = record.goal.status;
  if (record.witness) yield* storedRegressions(record.witness.terms, record);
  if (items.length === 0) {
    const traces = statuses.length > 0 || baselineTree || ownEvidence(record, "round").length > 0;
    if (traces && !record.witness?.terms.items.length) yield "spec.ledger was removed";
    if (type && !record.witness) yield `spec.type has no witness: ${WITNESS_FILE} is missing`;
    return;
  }
  if (!record.witness) yield `spec.ledger has no witness: ${WITNESS_FILE} is missing`;
  if (!baselineTree) yield "status.baselineTree is missing";
  const seen = new Set<string>();
  for (const item of items) {
    if (item.id !== itemID(item)) {
      yield `the item ${nameItem(item)} was reworded: its ID does not match its content`;
    }
    if (seen.has(item.id)) yield `the item ${nameItem(item)} is listed twice`;
    seen.add(item.id);
  }
  yield* proofProblems(record, statuses);
}

export function ledgerProblems(record: GoalRecord): string[] {
  return [...problems(record)].map((problem) => `${GOAL_FILE}: ${problem}`);
}
