// Merges two versions of one goal. Which side is "ours" makes no difference, and no clock decides anything.
import type { MergeConflict } from "../../../gen/types.ts";
import { instantKey } from "../../system/clock.ts";
import { sha256Hex } from "../../system/digest.ts";
import { compare, sortedBy } from "../../system/text.ts";
import { attemptPath, manifest } from "../format/layout.ts";
import { findAttempt, type GoalRecord, newestFirst, nextVersion, withStatus } from "../format/record.ts";
import { withTags } from "../format/tags.ts";
import { nameItem, withWitness } from "../format/terms.ts";
import { closeAttempt } from "../transitions/attempts.ts";
import { note } from "../transitions/lifecycle.ts";
import { closeWithoutVerdicts, mergeAttempts, mergeCriteria } from "./attempts.ts";
import { asksMore, type History, rewrittenHistory, saysTheSame } from "./history.ts";
import { mergeMetadata, mergeSpec } from "./spec.ts";
import { mergeStatus } from "./status.ts";
import { canonical, type Sides } from "./values.ts";

export interface Merged {
  record: GoalRecord;
  conflicts: MergeConflict[];
}

type Disagreement = { field: string; kept: string; lost: string };

const versionOf = ({ goal }: GoalRecord) => BigInt(goal.metadata.resourceVersion);

function contentOf({ goal, snapshots, attempts, witness }: GoalRecord): string {
  return canonical([goal, snapshots, sortedBy(attempts, (attempt) => attempt.metadata.name), witness]);
}

/** The text of each artifact of `attempts`, found by digest, as an attempt may have a new name. */
function textsOf(attempts: History["attempts"], sources: readonly GoalRecord[]): Map<string, string> {
  const files = (list: History["attempts"]) =>
    list.flatMap((attempt) =>
      [...manifest(attempt)].map(([file, digest]) => ({ path: attemptPath(attempt, file), digest }))
    );
  const byDigest = new Map(
    sources.flatMap((side) =>
      files(side.attempts).map(({ path, digest }) => [digest, side.texts.get(path)!])
    ),
  );
  return new Map(files(attempts).map(({ path, digest }) => [path, byDigest.get(digest)!]));
}

function join(sides: Sides, keepFiles: boolean): GoalRecord {
  const { first, second } = sides;
  const spec = mergeSpec(sides);
  const snapshots = mergeCriteria(sides);
  const goal = { ...first.goal, metadata: mergeMetadata(sides, spec), spec };
  const joined = mergeAttempts(sides, snapshots, keepFiles);
  const status = mergeStatus(sides, { goal, snapshots, attempts: joined });
  const attempts = newestFirst(
    joined.map((it) =>
      it.status.state === "open" && it.metadata.name !== status.activeAttemptID
        ? closeWithoutVerdicts(it)
        : it
    ),
  );
  const texts = textsOf(attempts, [first, second]);
  const record = { goal: { ...goal, status }, snapshots, attempts, witness: first.witness, texts };
  return withWitness(
    status.outcome === "superseded" ? record : withTags(record, { successor: "" }),
    second.witness?.protections,
  );
}

/** The note on why a goal that `side` achieved is open again, unless an earlier merge already wrote one. */
function reopening(side: GoalRecord, other: GoalRecord, merged: GoalRecord): string[] {
  const { goal } = merged;
  const { outcome, acceptedAttemptID, caveats = [] } = side.goal.status;
  const accepted = findAttempt(side, acceptedAttemptID);
  const isKnown = accepted && other.attempts.some((attempt) => saysTheSame(accepted, attempt));
  if (outcome !== "achieved" || goal.status.outcome !== "open" || isKnown) return [];
  const added = goal.spec.ledger?.filter(({ id }) => !side.goal.spec.ledger?.some((item) => item.id === id));
  const news = added?.length
    ? `added ${added.map(nameItem).join(", ")}`
    : asksMore(side, merged)
    ? "changed the criteria"
    : "took that back";
  return [
    `Open again after a merge: one side achieved the goal, and the other ${news}.`,
    ...caveats.map(({ kind, detail }) => `It had been achieved with the caveat ${kind}: ${detail}`),
  ];
}

/** Adds a note in a closed attempt of its own, which a goal in any state can hold. */
function withRemarks(record: GoalRecord, remarks: readonly string[]): GoalRecord {
  if (remarks.length === 0) return record;
  const { goal } = record;
  const moment = {
    now: goal.status.observedAt,
    newAttemptID: `merge-${sha256Hex(contentOf(record)).slice(0, 12)}`,
  };
  const writable = withStatus(record, { outcome: "open", execution: "active", activeAttemptID: "" });
  const { attempts, texts } = closeAttempt(note(writable, { message: remarks.join("\n\n") }, moment), moment);
  return { ...record, attempts: newestFirst(attempts), texts };
}

/** Adds notes on conflicts and reopening to a merged record, and a version higher than both sides'. */
function conclude({ first, second }: Sides, joined: GoalRecord, disagreements: Disagreement[]): GoalRecord {
  const { metadata } = (versionOf(first) < versionOf(second) ? second : first).goal;
  const times = [first, second].map(({ goal }) => goal.status.observedAt);
  const atVersion = (record: GoalRecord, resourceVersion: string): GoalRecord => (
    { ...record, goal: { ...record.goal, metadata: { ...record.goal.metadata, resourceVersion } } }
  );
  const stamped = withStatus(joined, { observedAt: sortedBy(times, instantKey)[1] });
  const remarked = withRemarks(atVersion(stamped, metadata.resourceVersion), [
    ...reopening(first, second, joined),
    ...reopening(second, first, joined),
    ...disagreements.map(({ field, kept, lost }) =>
      `A merge had to choose the ${field}.\nKept: ${kept}\nNot kept: ${lost}`
    ),
  ]);
  return atVersion(remarked, nextVersion(metadata));
}

/**
 * Each record must hold all its artifacts in `texts`, and so does the result. If one side already holds all of the
 * other, it is the result. If there are conflicts, the result stands only with `choose`, which names the side that
 * wins them and whose files all stay in place.
 */
export function merge(
  base: GoalRecord | undefined,
  ours: GoalRecord,
  theirs: GoalRecord,
  choose?: "ours" | "theirs",
): Merged {
  function ledBy(first: GoalRecord, keepFiles: boolean): Merged {
    const second = first === ours ? theirs : ours;
    const ahead = versionOf(first) > versionOf(second);
    const disagreements: Disagreement[] = [];
    const sides: Sides = {
      base,
      first,
      second,
      firstIsLater: ahead && rewrittenHistory(second, first).length === 0,
      conflict: (field, kept, lost) => void disagreements.push({ field, kept, lost }),
    };
    const joined = join(sides, keepFiles);
    return {
      record: ahead && contentOf(joined) === contentOf(first)
        ? first
        : conclude(sides, joined, disagreements),
      conflicts: disagreements.map(({ field, kept, lost }) =>
        first === ours ? { field, ours: kept, theirs: lost } : { field, ours: lost, theirs: kept }
      ),
    };
  }

  const order = Number(versionOf(ours) - versionOf(theirs)) || compare(contentOf(ours), contentOf(theirs));
  if (order === 0) return { record: ours, conflicts: [] };
  const merged = ledBy(order > 0 ? ours : theirs, false);
  if (!choose) return merged;
  const chosen = choose === "ours" ? ours : theirs;
  const keepsFiles = [...chosen.texts.keys()].every((path) => merged.record.texts.has(path));
  return merged.conflicts.length === 0 && keepsFiles ? merged : ledBy(chosen, true);
}
