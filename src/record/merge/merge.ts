// Merges two versions of one goal. Which side is "ours" makes no difference, and no clock decides anything.
import type {
  Execution,
  Goal,
  GoalAttempt,
  GoalRef,
  ItemStatus,
  MergeConflict,
  Metadata,
  Plan,
} from "../../../gen/types.ts";
import { instantKey } from "../../system/clock.ts";
import { sha256Hex } from "../../system/digest.ts";
import { LIMITS } from "../../system/limits.ts";
import { compare, sortedBy } from "../../system/text.ts";
import { attemptPath, manifest } from "../format/layout.ts";
import { findAttempt, type GoalRecord, newestFirst, nextVersion, withStatus } from "../format/record.ts";
import { LABELS_KEY, withTags } from "../format/tags.ts";
import { nameItem, withWitness } from "../format/terms.ts";
import { closeAttempt } from "../transitions/attempts.ts";
import { note } from "../transitions/lifecycle.ts";
import { closeWithoutVerdicts, mergeAttempts, mergeCriteria } from "./attempts.ts";
import { asksMore, type History, originOf, rewrittenHistory, saysTheSame } from "./history.ts";
import {
  canonical,
  mergeField,
  mergeSet,
  mergeValue,
  same,
  type Sides,
  union,
  withinLimit,
} from "./values.ts";

// Merges the authored parts of a goal: title, objective, items, links, tags and plans.

const MOST_ITEMS = 1000;

function mergeRelationships(sides: Sides): Goal["spec"]["relationships"] {
  const parent = mergeField(sides, "parent", ({ goal }) => goal.spec.relationships.parentGoalRef?.name);
  let room = LIMITS.relationships - (parent ? 1 : 0);
  const links = (key: "dependsOnGoalRefs" | "supersedesGoalRefs"): GoalRef[] => {
    const names = ({ goal }: GoalRecord) => (goal.spec.relationships[key] ?? []).map((ref) => ref.name);
    const kept = withinLimit(sides, "links", mergeSet(sides, names), room);
    room -= kept.length;
    return (same(kept, names(sides.first)) ? kept : kept.sort()).map((name) => ({ name }));
  };
  return {
    parentGoalRef: parent ? { name: parent } : undefined,
    supersedesGoalRefs: links("supersedesGoalRefs"),
    dependsOnGoalRefs: links("dependsOnGoalRefs"),
  };
}

function describeLineage(lineage: Goal["spec"]["lineage"]): string {
  const last = lineage?.at(-1);
  if (!last) return "none";
  return `replaces ${last.goalRef.name} ("${last.reason}"), and drops ${
    last.dropped.map(nameItem).join(", ") || "nothing"
  }`;
}

const describePlan = ({ planID, state, strategy }: Plan): string => `${planID}, ${state}: ${strategy}`;

function mergeSpec(sides: Sides): Goal["spec"] {
  const [first, second] = [sides.first.goal.spec, sides.second.goal.spec];
  const field = <K extends keyof Goal["spec"]>(key: K) =>
    mergeField(sides, key, ({ goal }) => goal.spec[key]);
  const lineage = mergeField(sides, "lineage", ({ goal }) => goal.spec.lineage, describeLineage);
  // If the two sides have different lineages, items that the winning side dropped stay dropped.
  const dropped = same(lineage, second.lineage) ? [] : lineage?.at(-1)?.dropped ?? [];
  const offered = second.ledger?.filter(({ id }) => !dropped.some((item) => item.id === id));
  const ledger = withinLimit(sides, "items", union(first.ledger, offered, (item) => item.id), MOST_ITEMS);
  return {
    title: field("title"),
    ...mergeField(sides, "scope", ({ goal: { spec } }) => ({ scope: spec.scope, retention: spec.retention })),
    relationships: mergeRelationships(sides),
    type: field("type"),
    objective: field("objective"),
    ledger: ledger.length > 0 ? ledger : undefined,
    lineage,
  };
}

function mergeMap(sides: Sides, name: "annotations" | "labels"): Record<string, string> | undefined {
  const mapOf = ({ goal }: GoalRecord): Record<string, string | undefined> => goal.metadata[name] ?? {};
  const valueOf = (key: string) =>
    name === "annotations" && key === LABELS_KEY
      ? mergeSet(sides, (record) => mapOf(record)[key]?.split("\n") ?? []).sort().join("\n") || undefined
      : mergeField(sides, key.replace(/^.*\//, ""), (record) => mapOf(record)[key]);
  const entries = Object.keys({ ...mapOf(sides.first), ...mapOf(sides.second) }).sort()
    .map((key) => [key, valueOf(key)]).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : sides.first.goal.metadata[name] && {};
}

/** The version is left to the caller. */
function mergeMetadata(sides: Sides, spec: Goal["spec"]): Metadata {
  const goals = [sides.first.goal, sides.second.goal];
  const [first, second] = goals.map((goal) => goal.metadata);
  if (first.creationTimestamp !== second.creationTimestamp) {
    sides.conflict("creation", first.creationTimestamp, second.creationTimestamp);
  }
  const highest = Math.max(first.generation, second.generation);
  const unchanged = goals.some((goal) => goal.metadata.generation === highest && same(goal.spec, spec));
  return {
    ...first,
    generation: unchanged ? highest : highest + 1,
    labels: mergeMap(sides, "labels"),
    annotations: mergeMap(sides, "annotations"),
  };
}

/** The rank of each plan state. The higher wins a merge, so "accepted" and "rejected" beat "superseded". */
const PROGRESS: Record<Plan["state"], number> = { active: 0, superseded: 1, accepted: 2, rejected: 2 };

/** The plans of both sides. Only one may stay active, and it comes last. */
function mergePlans(sides: Sides): Plan[] {
  const others = sides.second.goal.status.plans;
  const plans = union(sides.first.goal.status.plans, others, (plan) => plan.planID).map((mine) => {
    const other = others?.find((plan) => plan.planID === mine.planID) ?? mine;
    const lead = PROGRESS[mine.state] - PROGRESS[other.state];
    if (lead === 0 ? same(mine, other) : mine.strategy === other.strategy) return lead < 0 ? other : mine;
    sides.conflict("plan", describePlan(mine), describePlan(other));
    return mine;
  });
  const active = plans.find((plan) => plan.state === "active");
  return sortedBy(plans, (plan) => plan === active ? "last" : "")
    .map((plan) => plan.state === "active" && plan !== active ? { ...plan, state: "superseded" } : plan);
}

// Where the merged goal stands: its outcome, whether work goes on, and in which attempt.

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
function mergeStatus(sides: Sides, merged: History): Status {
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
