import type { CriterionDraft, Goal, Scope } from "../../../gen/types.ts";
import { trim } from "../../system/text.ts";
import { BY_APPROVAL, withApprovalMark } from "../format/approvals.ts";
import { API_VERSION, type GoalRecord, newMetadata, OWNER_ROOT_KEY } from "../format/record.ts";
import { withWitness } from "../format/terms.ts";

export interface GoalSeed {
  id: string;
  title: string;
  scope: Scope;
  retention?: Goal["spec"]["retention"]["policy"];
  ownerRoot: string;
  criteria: readonly CriterionDraft[];
  spec?: Pick<Partial<Goal["spec"]>, "type" | "objective" | "relationships" | "lineage">;
}

/** An ID that people can read and that two clones will not both choose. */
export function generatedID(title: string, randomHex: string): string {
  const slug = title.toLowerCase()
    .replace(/[\p{L}\p{Nd}]/gu, (char) => char < "\x80" ? char : "")
    .replace(/[^a-z0-9]+/g, "-").replace(/^-/, "").slice(0, 54).replace(/-$/, "");
  return `${slug || "goal"}-${randomHex}`;
}

export function approvalsFor(statements: readonly string[]): CriterionDraft[] {
  return numberedCriteria(statements).map((draft) => (
    { ...draft, criterionID: draft.criterionID.replace("criterion", "approval"), evidenceMethod: BY_APPROVAL }
  ));
}

export function numberedCriteria(statements: readonly string[]): CriterionDraft[] {
  return statements.map((statement, index) => ({
    criterionID: `criterion-${String(index + 1).padStart(3, "0")}`,
    required: true,
    statement: trim(statement),
    evidenceMethod: "Review the attempt's evidence against this statement.",
  }));
}

export function newRecord(seed: GoalSeed, now: string): GoalRecord {
  const metadata = newMetadata(seed.id, now);
  const items = seed.criteria.map((draft) => ({ ...draft, revision: 1 }));
  return withWitness(withApprovalMark({
    goal: {
      apiVersion: API_VERSION,
      kind: "Goal",
      metadata: { ...metadata, annotations: { [OWNER_ROOT_KEY]: seed.ownerRoot } },
      spec: {
        title: trim(seed.title),
        scope: seed.scope,
        retention: { policy: seed.retention ?? (seed.scope === "project" ? "durable" : "ephemeral") },
        relationships: { dependsOnGoalRefs: [], supersedesGoalRefs: [] },
        ...seed.spec,
      },
      status: {
        lifecycleGeneration: 1,
        outcome: "open",
        execution: "active",
        activeAttemptID: "",
        acceptedAttemptID: "",
        acceptedResultDigest: "",
        criteriaRevision: 1,
        plans: [],
        promotion: {
          sourceScope: "",
          sourceGeneration: 0,
          sourceLifecycleGeneration: 0,
          sourceCriteriaRevision: 0,
          sourceCriteriaDigest: "",
          sourceStateDigest: "",
          sourceDigest: "",
          promotedAt: "",
        },
        migration: {
          sourceFormat: "",
          sourcePath: "",
          sourceDigest: "",
          mappingVersion: "",
          extractionMode: "",
          migratedAt: "",
        },
        observedAt: now,
      },
    },
    snapshots: [{
      apiVersion: API_VERSION,
      kind: "GoalCriteria",
      metadata,
      spec: { goalRef: { name: seed.id }, revision: 1, items },
    }],
    attempts: [],
    texts: new Map(),
  }));
}
