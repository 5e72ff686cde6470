import { contract as criteriaContract } from "../../gen/files/criteria-file.ts";
import { contract as reviewContract } from "../../gen/files/review-file.ts";
import type { CriterionDraft, ReviewFile } from "../../gen/types.ts";
import { isObject } from "../system/formats/conform.ts";
import { readTypedFile } from "../system/formats/typed-file.ts";
import type { Workspace } from "../system/workspace.ts";

export function readReviewFile(ws: Workspace, given: string): ReviewFile {
  return readTypedFile(ws, given, {
    contract: reviewContract,
    example:
      "{decision: accept, criteria: [{criterionID: fast, criterionRevision: 1, verdict: pass, evidenceRefs: [result.md]}]}",
  });
}

/** Also takes an edited copy of `criteria.yaml`, whose versions are the tool's to assign. */
export function readCriteriaFile(ws: Workspace, given: string): CriterionDraft[] {
  return readTypedFile(ws, given, {
    contract: criteriaContract,
    example:
      "{items: [{criterionID: fast, statement: It starts in 1 s, evidenceMethod: Time it}]}, or {items: []} to clear",
    unwrap(value) {
      if (!isObject(value) || value.kind !== "GoalCriteria" || !isObject(value.spec)) return undefined;
      const { goalRef: _goalRef, revision: _revision, ...content } = value.spec;
      return { key: "spec", content };
    },
  }).items;
}
