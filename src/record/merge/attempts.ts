// Two versions of an attempt become one where they can. Where they cannot (one is closed, their results differ,
// their evidence clashes or is too much), one goes on under a new name, with the evidence that the other lacks.
import type { CriterionDraft, GoalAttempt, GoalCriteria } from "../../../gen/types.ts";
import { sha256Hex } from "../../system/digest.ts";
import { LIMITS } from "../../system/limits.ts";
import { repeated, sortedBy } from "../../system/text.ts";
import { NO_RESULT_DIGEST } from "../format/continuation.ts";
import { criteriaDigest, criteriaItems, type GoalRecord, nextVersion } from "../format/record.ts";
import { replaceCriteria, withLedgerCriterion } from "../transitions/items.ts";
import { type Lacking, lackingIn, originOf, saysTheSame } from "./history.ts";
import { canonical, mergeValue, same, type Sides, union, type Versions, withinLimit } from "./values.ts";

type Artifacts = GoalAttempt["status"]["artifacts"];

const isOpen = (attempt: GoalAttempt) => attempt.status.state === "open";
const versionOf = ({ metadata }: GoalAttempt) => BigInt(metadata.resourceVersion);

function withArtifacts(attempt: GoalAttempt, change: Partial<Artifacts>): GoalAttempt {
  return { ...attempt, status: { ...attempt.status, artifacts: { ...attempt.status.artifacts, ...change } } };
}

/** Closes an attempt with no verdicts, as of its last write. */
export function closeWithoutVerdicts(attempt: GoalAttempt): GoalAttempt {
  const { metadata, status } = attempt;
  return {
    ...attempt,
    metadata: { ...metadata, resourceVersion: nextVersion(metadata) },
    status: {
      ...status,
      state: "closed",
      closedAt: status.closedAt || status.observedAt,
      review: { decision: "refine", criteria: [] },
    },
  };
}

/** If an attempt's criteria lost the merge, it is closed with its files but without its verdicts. */
function boundTo(snapshots: readonly GoalCriteria[], attempt: GoalAttempt): GoalAttempt {
  const criteria = snapshots[attempt.spec.criteriaRevision - 1];
  if (criteria && criteriaDigest(criteria) === attempt.spec.criteriaDigest) return attempt;
  const spec = { ...attempt.spec, criteriaRevision: 1, criteriaDigest: criteriaDigest(snapshots[0]) };
  return closeWithoutVerdicts({ ...attempt, spec });
}

/** One attempt that holds both versions, if there can be one. */
function combine(versions: Versions<GoalAttempt>, lacking: Lacking): GoalAttempt | undefined {
  const { first, second } = versions;
  const keys = Object.keys({ ...first.spec, ...second.spec }) as (keyof GoalAttempt["spec"])[];
  const fields = keys.map((key) => ({ key, ...mergeValue(versions, ({ spec }) => spec[key]) }));
  const result = mergeValue(
    versions,
    ({ status: { artifacts: { resultDigest } } }) =>
      resultDigest === NO_RESULT_DIGEST ? undefined : resultDigest,
  );
  const evidence = sortedBy(
    [...first.status.artifacts.evidence, ...lacking(second)],
    (file) => file.path,
  );
  if ([result, ...fields].some(({ rival }) => rival) || evidence.length > LIMITS.evidenceFiles) {
    return undefined;
  }

  const spec = { ...first.spec, ...Object.fromEntries(fields.map(({ key, value }) => [key, value])) };
  const joined = withArtifacts(
    { ...first, spec },
    { resultDigest: result.value ?? NO_RESULT_DIGEST, evidence },
  );
  const equals = (side: GoalAttempt) =>
    same([side.spec, side.status.artifacts], [spec, joined.status.artifacts]);
  if (isOpen(second) && equals(first)) return first;
  if (isOpen(first) && equals(second)) return second;
  // Some file systems cannot hold two names that differ only in case.
  const clash = repeated(evidence.map(({ path }) => path.toLowerCase())).length > 0;
  if (clash || !isOpen(first) || !isOpen(second)) return undefined;
  const { metadata } = versionOf(first) < versionOf(second) ? second : first;
  const generation = Math.max(first.metadata.generation, second.metadata.generation);
  return { ...joined, metadata: { ...metadata, resourceVersion: nextVersion(metadata), generation } };
}

/** A copy of `attempt` to add beside `others`: renamed if need be, and without evidence that they hold. */
function remainder(
  attempt: GoalAttempt,
  others: ReadonlyMap<string, GoalAttempt>,
  lacking: Lacking,
): GoalAttempt {
  const { artifacts, review } = attempt.status;
  const needed = new Set([
    ...lacking(attempt).map((file) => file.path),
    ...review.criteria.flatMap((verdict) => verdict.evidenceRefs),
  ]);
  let { name } = attempt.metadata;
  if (!others.has(name) && artifacts.evidence.every((file) => needed.has(file.path))) return attempt;
  const stem = name.slice(0, 54).replace(/[.-]+$/, "");
  while (others.has(name)) name = `${stem}-${sha256Hex(name + canonical(attempt)).slice(0, 8)}`;
  return withArtifacts(
    { ...attempt, metadata: { ...attempt.metadata, name } },
    { evidence: artifacts.evidence.filter((file) => needed.has(file.path)) },
  );
}

/** The attempts of both sides, of which several may still be open. With `keepFiles`, no file of `first` moves. */
export function mergeAttempts(
  { base, first, second }: Sides,
  snapshots: readonly GoalCriteria[],
  keepFiles: boolean,
): GoalAttempt[] {
  const merged = new Map(first.attempts.map((attempt) => [attempt.metadata.name, attempt]));
  const add = (attempt: GoalAttempt) => merged.set(attempt.metadata.name, attempt);
  const families = Map.groupBy(first.attempts, originOf);
  const lacking = lackingIn(first.attempts);
  for (const other of second.attempts.map((attempt) => boundTo(snapshots, attempt))) {
    const parts = families.get(originOf(other)) ?? [];
    const hasEvidence = lacking(other).length === 0;
    if (hasEvidence && parts.some((part) => saysTheSame(other, part))) continue;

    const isNamesake = (attempt: GoalAttempt) =>
      attempt.metadata.name === other.metadata.name && originOf(attempt) === originOf(other);
    const mine = parts.find(isNamesake);
    const combined = mine && combine({
      base: base?.attempts.find(isNamesake),
      first: mine,
      second: other,
      firstIsLater: hasEvidence && versionOf(mine) > versionOf(other),
    }, lacking);
    if (combined) add(combined);
    // Where it can, a closed attempt stays exactly as it is, and the open one moves.
    else if (mine && isOpen(mine) && !isOpen(other) && parts.length === 1 && !keepFiles) {
      add(remainder(mine, add(other), lackingIn([other])));
    } else add(remainder(other, merged, lacking));
  }
  return [...merged.values()];
}

const MOST_CRITERIA = 256;

const idOf = (criterion: CriterionDraft) => criterion.criterionID;
const meaning = ({ criterionID, required, statement, evidenceMethod }: CriterionDraft) =>
  canonical([criterionID, required, statement, evidenceMethod]);

function describe(record: GoalRecord): string {
  const items = criteriaItems(record).map((item) => `${item.criterionID} "${item.statement}"`);
  return `revision ${record.snapshots.length}, with ${items.join(", ") || "no criteria"}`;
}

/** The required criteria of `side` that `criteria` lacks. They count only if that side has a ledger. */
function broken(side: GoalRecord, criteria: readonly CriterionDraft[]): CriterionDraft[] {
  const present = new Set(criteria.map(meaning));
  return side.goal.spec.ledger
    ? criteriaItems(side).filter((item) => item.required && !present.has(meaning(item)))
    : [];
}

/**
 * The longer history of the criteria. Attempts are bound to revisions by number and digest, so two different
 * revisions with one number are a conflict. The winner's stay, and one more revision adds the loser's new criteria.
 */
export function mergeCriteria(sides: Sides): readonly GoalCriteria[] {
  const { first, second } = sides;
  const rival = first.snapshots.some(({ spec }, index) =>
    index < second.snapshots.length && !same(spec, second.snapshots[index].spec)
  );
  const snapshots = rival
    ? first.snapshots
    : [...first.snapshots, ...second.snapshots.slice(first.snapshots.length)];
  const current = criteriaItems({ snapshots });
  const restored = broken(first, current);
  if (rival || restored.length > 0 || broken(second, current).length > 0) {
    sides.conflict("criteria", describe(first), describe(second));
  }

  const known = new Set(snapshots.flatMap(({ spec }) => spec.items ?? []).map(idOf));
  const added = criteriaItems(second).filter((item) => !known.has(idOf(item)));
  const joined = withinLimit(sides, "criteria", [...union(restored, current, idOf), ...added], MOST_CRITERIA);
  const wanted = first.goal.spec.ledger || second.goal.spec.ledger ? withLedgerCriterion(joined) : joined;
  return same(wanted, current) ? snapshots : replaceCriteria({ ...first, snapshots }, wanted).snapshots;
}
