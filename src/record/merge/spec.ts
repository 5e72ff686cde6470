// Merges the authored parts of a goal: title, objective, items, links, tags and plans.
import type { Goal, GoalRef, Metadata, Plan } from "../../../gen/types.ts";
import { LIMITS } from "../../system/limits.ts";
import { sortedBy } from "../../system/text.ts";
import type { GoalRecord } from "../format/record.ts";
import { LABELS_KEY } from "../format/tags.ts";
import { nameItem } from "../format/terms.ts";
import { mergeField, mergeSet, same, type Sides, union, withinLimit } from "./values.ts";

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

export function mergeSpec(sides: Sides): Goal["spec"] {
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
export function mergeMetadata(sides: Sides, spec: Goal["spec"]): Metadata {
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
export function mergePlans(sides: Sides): Plan[] {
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
