// What it means for one version of a goal to continue another, through any number of writes and merges.
import type { GoalAttempt } from "../../../gen/types.ts";
import { problemsWhere } from "../../system/errors.ts";
import { isNoteName } from "../format/evidence.ts";
import { snapshotPath } from "../format/layout.ts";
import type { GoalRecord } from "../format/record.ts";
import { isUntouched } from "../format/tags.ts";
import { storedRegressions, termsOf } from "../format/terms.ts";
import { canonical, same } from "./values.ts";

/** A record without its artifacts, which their digests stand for. */
export type History = Pick<GoalRecord, "goal" | "snapshots" | "attempts">;

type Evidence = GoalAttempt["status"]["artifacts"]["evidence"][number];

/** A key that identifies an attempt even after a merge has renamed it or split it in two. */
export function originOf({ metadata, spec, status }: GoalAttempt): string {
  return `${metadata.creationTimestamp} ${spec.goalStateDigest} ${status.artifacts.planDigest}`;
}

/** Gives the evidence of an attempt that the holders lack. */
export type Lacking = (attempt: GoalAttempt) => Evidence[];

/** A note counts as held if any attempt has it. Other evidence must be in an attempt of the same origin. */
export function lackingIn(holders: readonly GoalAttempt[]): Lacking {
  const keyIn = (attempt: GoalAttempt) => ({ path, digest }: Evidence) =>
    `${isNoteName(path.slice("evidence/".length)) ? "" : originOf(attempt)} ${path} ${digest}`;
  const held = new Set(holders.flatMap((attempt) => attempt.status.artifacts.evidence.map(keyIn(attempt))));
  return (attempt) => attempt.status.artifacts.evidence.filter((file) => !held.has(keyIn(attempt)(file)));
}

/** Whether `other` says all that `attempt` says, apart from evidence. An open attempt may since have closed. */
export function saysTheSame(attempt: GoalAttempt, other: GoalAttempt): boolean {
  const words = ({ spec, status: { artifacts, closedAt, review } }: GoalAttempt) =>
    canonical([spec, artifacts.resultDigest, attempt.status.state === "closed" && [closedAt, review]]);
  return attempt === other || words(attempt) === words(other);
}

function attemptChange(
  earlier: GoalAttempt,
  parts: readonly GoalAttempt[] | undefined,
  lacking: Lacking,
): string | undefined {
  if (!parts) return "was removed";
  const lost = lacking(earlier).length > 0;
  if (earlier.status.state === "open") return lost ? "lost or changed evidence" : undefined;
  return lost || !parts.some((part) => saysTheSame(earlier, part))
    ? "was changed after it closed"
    : undefined;
}

/** Whether `later` asks for something that `earlier` did not. */
export function asksMore(earlier: Omit<History, "attempts">, later: Omit<History, "attempts">): boolean {
  const known = new Set(earlier.goal.spec.ledger?.map((item) => item.id));
  return !same(earlier.snapshots.at(-1)!.spec, later.snapshots.at(-1)!.spec)
    || (later.goal.spec.ledger ?? []).some((item) => !known.has(item.id));
}

/** Every way in which `today` is not a continuation of `earlier`. */
export function rewrittenHistory(earlier: History, today: History): string[] {
  const [was, is] = [earlier.goal, today.goal];
  const parts = Map.groupBy(today.attempts, originOf);
  const lacking = lackingIn(today.attempts);
  const { outcome, caveats = [] } = was.status;
  // A merge opens an achieved goal again when the other side has asked for more.
  const settled = outcome !== "open" && !(outcome === "achieved" && asksMore(earlier, today));
  const kept = new Set(is.status.caveats?.map(canonical));
  return [
    ...problemsWhere(
      [
        was.metadata.creationTimestamp !== is.metadata.creationTimestamp,
        "the goal was deleted and created again",
      ],
      [settled && outcome !== is.status.outcome, `the goal is no longer ${outcome}`],
      [
        settled && outcome === is.status.outcome && caveats.some((caveat) => !kept.has(canonical(caveat))),
        "a caveat was removed or reworded",
      ],
      [
        !was.spec.ledger && !isUntouched(was) && was.spec.objective !== is.spec.objective,
        "the objective was changed",
      ],
    ),
    ...was.spec.ledger || !isUntouched(was) ? storedRegressions(termsOf(earlier), today) : [],
    ...earlier.snapshots.flatMap((snapshot, index) =>
      same(snapshot, today.snapshots[index]) ? [] : [`${snapshotPath(index + 1)} was changed or removed`]
    ),
    ...earlier.attempts.flatMap((attempt) => {
      const change = attemptChange(attempt, parts.get(originOf(attempt)), lacking);
      return change ? [`the attempt "${attempt.metadata.name}" ${change}`] : [];
    }),
  ];
}
