import { sha256Hex } from "../base/digest.ts";
import { GoalError, THE_GOAL } from "../base/errors.ts";
import { nonBlank } from "../base/validate.ts";
import { protections } from "../ledger/protection.ts";
import { criteriaItems, goalID, type GoalRecord, OWNER_ROOT_KEY } from "../record/record.ts";
import { newRecord } from "../transitions/create.ts";
import { type Additions, selectItems, withInitialItems, withLedgerCriterion } from "./items.ts";

/** A function of the old goal alone, so that repeating `supersede` finds the same successor. */
export function successorID({ goal: { metadata } }: GoalRecord): string {
  const stem = metadata.name.replace(/-[0-9a-f]{8}$/, "").slice(0, 54).replace(/[.-]+$/, "");
  return `${stem}-${sha256Hex(`${metadata.name}\0${metadata.creationTimestamp}`).slice(0, 8)}`;
}

/** The goal that takes over from `old`: the same terms, less the dropped items, plus the additions. */
export function successor(
  old: GoalRecord,
  change: { reason: string; drop: readonly string[]; additions: Additions },
  now: string,
): GoalRecord {
  const { metadata, spec, status } = old.goal;
  const dropped = selectItems(old, change.drop);
  const drafts = [
    ...(spec.ledger ?? []).filter((item) => !dropped.includes(item)),
    ...change.additions.drafts,
  ];
  if (drafts.length === 0) {
    throw new GoalError(
      "invalid-input",
      `Cannot supersede "${goalID(old)}": its successor would have no item`,
      `Add --item TEXT --verify COMMAND, or give up with \`goal abandon ${THE_GOAL} --reason TEXT\``,
    );
  }
  const goalRef = { name: metadata.name };
  const created = newRecord({
    id: successorID(old),
    title: spec.title,
    scope: spec.scope,
    retention: spec.retention.policy,
    ownerRoot: metadata.annotations![OWNER_ROOT_KEY],
    criteria: withLedgerCriterion(criteriaItems(old)),
    spec: {
      objective: spec.objective,
      relationships: {
        ...spec.relationships,
        dependsOnGoalRefs: spec.relationships.dependsOnGoalRefs ?? [],
        supersedesGoalRefs: [goalRef],
      },
      lineage: [...spec.lineage ?? [], { goalRef, reason: nonBlank(change.reason, "--reason"), dropped }],
    },
  }, now);
  const inherited = [...protections(old)].filter(([verify]) =>
    drafts.some((draft) => draft.verify === verify)
  ).map(([, kept]) => kept);
  // The baseline carries over, or dropping the hard item and touching nothing would count as work done.
  return withInitialItems(created, {
    drafts,
    tree: status.baselineTree ?? change.additions.tree,
    protections: [...inherited, ...change.additions.protections ?? []],
  });
}
