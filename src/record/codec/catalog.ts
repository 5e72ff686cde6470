// The catalog file: a digest-bound summary of many goals that `resume` can read without the records.
import type { Catalog, CatalogEntry } from "../../../gen/types.ts";
import { digest, goJson, sha256Hex } from "../../system/digest.ts";
import { problemsWhere } from "../../system/errors.ts";
import { LIMITS } from "../../system/limits.ts";
import { isAscending, repeated } from "../../system/text.ts";
import { attemptNotes } from "../format/continuation.ts";
import { CATALOG_VERSION } from "../format/layout.ts";
import { activeAttempt, type GoalRecord, OWNER_ROOT_KEY } from "../format/record.ts";

/** `catalog` must be in canonical form, since the digest depends on key order. */
function catalogDigest(catalog: Catalog): string {
  return digest(goJson({ ...catalog, digest: "" }));
}

export function catalogProblems(catalog: Catalog): string[] {
  const { bounds, goals } = catalog;
  const twice = (what: string, values: string[]) =>
    repeated(values).map((value) => `${what} repeats ${value}`);
  return [
    ...problemsWhere(
      [
        catalog.schema !== `${CATALOG_VERSION}/${catalog.kind}`,
        `schema must be "${CATALOG_VERSION}/${catalog.kind}"`,
      ],
      [bounds.emitted > bounds.maxItems, "bounds.emitted is above bounds.maxItems"],
      [bounds.unavailable > bounds.maxItems, "bounds.unavailable is above bounds.maxItems"],
      [catalog.digest !== catalogDigest(catalog), "digest does not match the content"],
    ),
    ...twice("inputs", catalog.inputs.map(({ path, role }) => JSON.stringify([path, role]))),
    ...twice("conflicts", catalog.conflicts.map(({ id }) => id)),
    ...twice("goals", goals.map(({ candidatePath }) => candidatePath)),
    ...goals.flatMap(({ continuation }, index) =>
      (["affectedCriteria", "regressionRefs"] as const).filter((key) =>
        !isAscending(continuation?.[key] ?? [])
      )
        .map((key) => `goals[${index}].continuation.${key} must be in ascending order, with no repeats`)
    ),
  ];
}

export function catalogEntry(record: GoalRecord, path: string): CatalogEntry {
  const { metadata, spec, status } = record.goal;
  const active = activeAttempt(record);
  return {
    candidatePath: path,
    availability: "available",
    identity: { name: metadata.name, ownerRoot: metadata.annotations![OWNER_ROOT_KEY], scope: spec.scope },
    coarseStatus: { outcome: status.outcome, execution: status.execution },
    continuation: active && { activeAttempt: active.metadata.name, ...attemptNotes(active) },
  };
}

export function buildCatalog(goals: CatalogEntry[], inputs: Catalog["inputs"]): Catalog {
  const unavailable = goals.filter((entry) => entry.availability === "unavailable").length;
  const catalog: Catalog = {
    schema: `${CATALOG_VERSION}/goal-catalog`,
    kind: "goal-catalog",
    id: "workspace.goals",
    derivationVersion: "1.0.0",
    producerRef: "goal.catalog",
    sourceRevision: sha256Hex(goJson(inputs)).slice(0, 32),
    inputs,
    bounds: {
      eligible: goals.length,
      emitted: goals.length,
      unavailable,
      maxItems: Math.max(goals.length, LIMITS.goals),
      maxInputBytes: LIMITS.yamlBytes,
      maxOutputBytes: LIMITS.catalogBytes,
      truncated: false,
    },
    completeness: unavailable > 0 ? "partial" : "complete",
    limitations: unavailable > 0 ? [`Records that could not be read: ${unavailable}.`] : [],
    conflicts: [],
    digest: "",
    goals,
  };
  return { ...catalog, digest: catalogDigest(catalog) };
}
