// Changes to a goal's criteria, and additions to its ledger.
import type { Criterion, CriterionDraft, ItemDraft, LedgerItem, Protection } from "../../../gen/types.ts";
import type { Moment } from "../../system/clock.ts";
import { GoalError, refuseAll, THE_GOAL } from "../../system/errors.ts";
import { LIMITS, requireAtMost } from "../../system/limits.ts";
import { listSome, repeated, trim } from "../../system/text.ts";
import { approvalCriteria, BY_LEDGER, withApprovalMark } from "../format/approvals.ts";
import {
  criteriaItems,
  currentCriteria,
  type GoalRecord,
  nextVersion,
  withSpec,
  withStatus,
} from "../format/record.ts";
import { itemID, withWitness } from "../format/terms.ts";
import { closeAttempt } from "./attempts.ts";
import { wake } from "./lifecycle.ts";

/** A criterion keeps its revision, even across a removal, until its meaning changes. */
function revise(draft: CriterionDraft, known: Criterion | undefined): Criterion {
  const { criterionID, required, statement, evidenceMethod } = draft;
  const same = known?.required === required && known.statement === statement
    && known.evidenceMethod === evidenceMethod;
  return {
    criterionID,
    revision: (known?.revision ?? 0) + (same ? 0 : 1),
    required,
    statement,
    evidenceMethod,
  };
}

/** Adds a revision of the criteria. No attempt may be open. */
export function replaceCriteria(record: GoalRecord, drafts: readonly CriterionDraft[]): GoalRecord {
  refuseAll(
    "invalid-input",
    repeated(drafts.map((draft) => draft.criterionID)).map((id) => `The criterionID "${id}" is used twice`),
    "Give each criterion its own ID",
  );
  const isKept = (it: Criterion) =>
    drafts.some((draft) =>
      draft.criterionID === it.criterionID && revise(draft, it).revision === it.revision
    );
  refuseAll(
    "ledger-regressed",
    approvalCriteria(record).filter((it) => !isKept(it)).map((it) =>
      `Cannot remove or reword the approval "${it.criterionID}"`
    ),
    `Keep it as it is. Only \`goal supersede\` drops one`,
  );
  const current = currentCriteria(record);
  const revision = current.spec.revision + 1;
  requireAtMost(revision, LIMITS.criteriaRevisions, "criteria revisions", "Continue in a new goal");
  const known = new Map(
    record.snapshots.flatMap(({ spec }) => spec.items ?? []).map((it) => [it.criterionID, it]),
  );
  const { metadata } = current;
  const snapshot = {
    ...current,
    metadata: { ...metadata, resourceVersion: nextVersion(metadata), generation: metadata.generation + 1 },
    spec: {
      ...current.spec,
      revision,
      items: drafts.map((draft) => revise(draft, known.get(draft.criterionID))),
    },
  };
  return withStatus(
    withApprovalMark({ ...record, snapshots: [...record.snapshots, snapshot] }),
    { criteriaRevision: revision, lifecycleGeneration: record.goal.status.lifecycleGeneration + 1 },
  );
}

/** Items on their way into a ledger, with what was observed outside the record when they were made. */
export interface Additions {
  drafts: readonly ItemDraft[];
  /** The tree fingerprint now. It is needed only if these are the goal's first items. */
  tree?: string;
  protections?: readonly Protection[];
}

export function toItem(draft: ItemDraft): LedgerItem {
  const [item, verify] = [trim(draft.item), trim(draft.verify)];
  return { id: itemID({ item, verify }), item, verify };
}

/** The drafts that are not in the ledger yet, each once. */
export function newItems(record: GoalRecord, drafts: readonly ItemDraft[]): LedgerItem[] {
  const known = new Set(record.goal.spec.ledger?.map((item) => item.id));
  return drafts.map(toItem).filter(({ id }) => !known.has(id) && known.add(id));
}

/** A goal with a ledger needs a required criterion. If it has none, the ledger itself becomes one. */
export function withLedgerCriterion(criteria: readonly CriterionDraft[]): readonly CriterionDraft[] {
  if (criteria.some((criterion) => criterion.required)) return criteria;
  const statement = "Every item in the ledger is proven.";
  return [
    ...criteria.filter((criterion) => criterion.criterionID !== BY_LEDGER),
    { criterionID: BY_LEDGER, required: true, statement, evidenceMethod: BY_LEDGER },
  ];
}

function extend(record: GoalRecord, added: readonly LedgerItem[], additions: Additions): GoalRecord {
  const { spec, status } = record.goal;
  const extended = withStatus(withSpec(record, { ledger: [...spec.ledger ?? [], ...added] }), {
    baselineTree: status.baselineTree ?? additions.tree,
  });
  return withWitness(extended, additions.protections);
}

/** Gives a record that has not been stored yet its first items. Its generation stays at 1. */
export function withInitialItems(record: GoalRecord, additions: Additions): GoalRecord {
  const added = newItems(record, additions.drafts);
  if (added.length === 0) return record;
  const extended = extend(record, added, additions);
  return { ...extended, goal: { ...extended.goal, metadata: record.goal.metadata } };
}

/** Appends the items that are new. If none is, nothing changes. */
export function appendItems(record: GoalRecord, additions: Additions, moment: Moment): GoalRecord {
  const awake = wake(record);
  const added = newItems(record, additions.drafts);
  if (added.length === 0) return record;
  const criteria = criteriaItems(record);
  const needed = withLedgerCriterion(criteria);
  return extend(
    needed === criteria ? awake : replaceCriteria(closeAttempt(awake, moment), needed),
    added,
    additions,
  );
}

/** The items that `prefixes` name, in ledger order. */
export function selectItems(record: GoalRecord, prefixes: readonly string[]): LedgerItem[] {
  const ledger = record.goal.spec.ledger ?? [];
  const chosen = new Set(prefixes.map((prefix) => {
    const matches = ledger.filter((item) => prefix && item.id.startsWith(prefix.toLowerCase()));
    if (matches.length === 1) return matches[0];
    throw new GoalError(
      matches.length === 0 ? "not-found" : "invalid-input",
      matches.length === 0
        ? `The ledger has no item with the ID "${prefix}"`
        : `"${prefix}" starts several items' IDs: ${listSome(matches.map((item) => item.id))}`,
      `See the IDs with \`goal ledger list ${THE_GOAL}\``,
    );
  }));
  return ledger.filter((item) => chosen.has(item));
}
