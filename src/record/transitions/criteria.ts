import type { Criterion, CriterionDraft } from "../../../gen/types.ts";
import { refuseAll } from "../../system/errors.ts";
import { LIMITS, requireAtMost } from "../../system/limits.ts";
import { repeated } from "../../system/text.ts";
import { approvalCriteria, withApprovalMark } from "../format/approvals.ts";
import { currentCriteria, type GoalRecord, nextVersion, withStatus } from "../format/record.ts";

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
