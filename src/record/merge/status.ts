// Where the merged goal stands: its outcome, whether work goes on, and in which attempt.
import type { Execution, Goal, GoalAttempt, ItemStatus } from "../../../gen/types.ts";
import { attemptPath } from "../format/layout.ts";
import { findAttempt, type GoalRecord } from "../format/record.ts";
import { asksMore, type History, originOf, saysTheSame } from "./history.ts";
import { mergePlans } from "./spec.ts";
import { canonical, mergeValue, type Sides, union } from "./values.ts";

type Status = Goal["status"];

const MOST_CAVEATS = 256;
/** When the two sides disagree on execution, the one that comes first here wins. */
const BY_FIRMNESS: readonly Execution[] = ["paused", "blocked", "waiting", "active"];

const outcomeOf = ({ goal }: GoalRecord) => goal.status.outcome;

/** The closed sides whose outcome survives the merge, the winner first. If none does, the goal is open. */
function closers(sides: Sides, merged: History): GoalRecord[] {
  const { base, first, second } = sides;
  // A revert, or an earlier merge, may have taken back the outcome that both sides began with.
  const closure = ({ goal: { status } }: GoalRecord) => `${status.outcome} ${status.acceptedAttemptID}`;
  const isTakenBack = (side: GoalRecord) =>
    base && closure(side) === closure(base) && outcomeOf(first) !== outcomeOf(second);
  const closed = [first, second].filter((side) => outcomeOf(side) !== "open" && !isTakenBack(side));
  const isOutgrown = (side: GoalRecord) => outcomeOf(side) === "achieved" && asksMore(side, merged);
  const rivals = closed.length === 2 && outcomeOf(first) !== outcomeOf(second) && !sides.firstIsLater;
  // If one side superseded the goal, the successor lacks what the other side added. That is a conflict.
  const needs = ({ goal }: History) =>
    goal.spec.relationships.dependsOnGoalRefs?.map(({ name }) => name) ?? [];
  const lapses = closed.length === 1 && outcomeOf(closed[0]) === "superseded"
    && (asksMore(closed[0], merged) || needs(merged).some((name) => !needs(closed[0]).includes(name)));
  if (rivals || lapses) {
    const describe = (side: GoalRecord) =>
      closed.includes(side)
        ? outcomeOf(side)
        : "open, with items, criteria or prerequisites that the successor lacks";
    sides.conflict("outcome", describe(first), describe(second));
  }
  return closed.filter((side) => !isOutgrown(side) && (!(rivals || lapses) || side === first));
}

function mergeExecution(sides: Sides): Execution {
  const open = [sides.first, sides.second].map(({ goal }) => goal.status).filter((it) =>
    it.outcome === "open"
  );
  if (open.length < 2) return open[0]?.execution ?? "active";
  const { value, rival } = mergeValue(sides, ({ goal }) => goal.status.execution);
  const latest = sides.base ? 0 : Math.max(...open.map((status) => status.lifecycleGeneration));
  if (sides.base && !rival) return value;
  return BY_FIRMNESS.find((execution) =>
    open.some((status) => status.execution === execution && status.lifecycleGeneration >= latest)
  )!;
}

/** Where a file of `side` is among the merged attempts. */
function relocate(side: GoalRecord, path: string, attempts: readonly GoalAttempt[]): string {
  const [, name, ...rest] = path.split("/");
  const file = rest.join("/");
  const digestIn = (attempt?: GoalAttempt) =>
    attempt?.status.artifacts.evidence.find((entry) => entry.path === file)?.digest;
  const wanted = digestIn(findAttempt(side, name));
  const holders = attempts.filter((attempt) => digestIn(attempt) === wanted);
  return holders.some((attempt) => attempt.metadata.name === name) ? path : attemptPath(holders[0], file);
}

/** Merges the check results that older records store in their status. The first source wins for each item. */
function mergeObservations(sources: readonly GoalRecord[], merged: History): Partial<Status> {
  const seen = sources.flatMap((side) =>
    (side.goal.status.ledger ?? []).map(({ latest, failedIn, ...entry }): ItemStatus => ({
      ...entry,
      latest: latest && { ...latest, evidence: relocate(side, latest.evidence, merged.attempts) },
      failedIn: failedIn && relocate(side, failedIn, merged.attempts),
    }))
  );
  const byItem = Map.groupBy(seen, (entry) => entry.id);
  const ledger = (merged.goal.spec.ledger ?? []).flatMap(({ id }) => {
    const entries = byItem.get(id);
    if (!entries) return [];
    const failedIn = entries.find((entry) => entry.failedIn)?.failedIn;
    return [{ ...entries.find((entry) => entry.latest) ?? entries[0], failedIn }];
  });
  const { run, settledTree, baselineTree } = sources.map(({ goal }) => goal.status).reduce((mine, other) => (
    { ...mine, baselineTree: mine.baselineTree ?? other.baselineTree }
  ));
  return { ledger: ledger.length > 0 ? ledger : undefined, run, settledTree, baselineTree };
}

/** The status that goes with the merged terms and attempts. It names the one attempt that may stay open. */
export function mergeStatus(sides: Sides, merged: History): Status {
  const { first, second } = sides;
  const closed = closers(sides, merged);
  const [closer] = closed;
  const outcome = closer ? outcomeOf(closer) : "open";
  const execution = closer ? "paused" : mergeExecution(sides);
  const criteriaRevision = merged.snapshots.length;
  const lifecycleGeneration = Math.max(...[first, second].map(({ goal }) => goal.status.lifecycleGeneration));

  const accepted = closer && findAttempt(closer, closer.goal.status.acceptedAttemptID);
  const acceptances = merged.attempts.filter((attempt) =>
    accepted && originOf(attempt) === originOf(accepted) && saysTheSame(accepted, attempt)
  );
  const active = merged.attempts.find(({ spec, status }) =>
    status.state === "open" && execution === "active" && spec.lifecycleGeneration === lifecycleGeneration
    && spec.criteriaRevision === criteriaRevision
  );
  // The merged tree holds both sides' work, so keep both sides' caveats.
  const caveats = union(closer?.goal.status.caveats, closed[1]?.goal.status.caveats, canonical);
  const { promotion, migration } =
    (merged.goal.spec.scope === first.goal.spec.scope ? first : second).goal.status;
  return {
    ...first.goal.status,
    ...mergeObservations(accepted ? [closer] : sides.firstIsLater ? [first] : [first, second], merged),
    lifecycleGeneration,
    outcome,
    execution,
    activeAttemptID: active?.metadata.name ?? "",
    acceptedAttemptID: (acceptances.find((it) => it === accepted) ?? acceptances[0])?.metadata.name ?? "",
    acceptedResultDigest: closer?.goal.status.acceptedResultDigest ?? "",
    criteriaRevision,
    plans: mergePlans(sides),
    promotion,
    migration,
    caveats: caveats.length > 0 ? caveats.slice(0, MOST_CAVEATS) : undefined,
  };
}
