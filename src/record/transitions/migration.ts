import type { Scope } from "../../../gen/types.ts";
import { framedDigest } from "../../system/digest.ts";
import { sortedBy } from "../../system/text.ts";
import { MIGRATION_ATTEMPT } from "../format/continuation.ts";
import { importedEvidence } from "../format/evidence.ts";
import { manifest, README_FILE } from "../format/layout.ts";
import { criteriaItems, findAttempt, type GoalRecord, OWNER_ROOT_KEY, withStatus } from "../format/record.ts";
import { addEvidence, closeAttempt, openAttempt, setResult } from "./attempts.ts";
import { newRecord, numberedCriteria } from "./create.ts";

const IMPORT_RESULT =
  "# Result\n\nImported from an unversioned folder: the plan is its README and the evidence is its other"
  + " files. No criterion has been verified.\n";

export interface LegacyGoal {
  id: string;
  /** The source folder, relative to the workspace. */
  path: string;
  /** Its files by name, the README included. */
  files: ReadonlyMap<string, string>;
  title: string;
  statements: readonly string[];
  /** Whether a flag supplied the title or the criteria. */
  overridden: boolean;
}

export function legacyDigest(files: ReadonlyMap<string, string>): string {
  return framedDigest("goal-legacy-record-v1", files);
}

export function migrate(
  legacy: LegacyGoal,
  home: { scope: Scope; ownerRoot: string },
  now: string,
): GoalRecord {
  const { id, title, files } = legacy;
  const moment = { now, newAttemptID: MIGRATION_ATTEMPT };
  const created = withStatus(
    newRecord({ id, title, ...home, criteria: numberedCriteria(legacy.statements) }, now),
    {
      migration: {
        sourceFormat: "unversioned",
        sourcePath: legacy.path,
        sourceDigest: legacyDigest(files),
        mappingVersion: "v1",
        extractionMode: legacy.overridden ? "overridden" : "extracted",
        migratedAt: now,
      },
    },
  );
  const opened = openAttempt(created, moment, { workType: "investigation", plan: files.get(README_FILE) });
  const evidence = [...files].filter(([name]) => name !== README_FILE).map((file) =>
    importedEvidence(...file)
  );
  return closeAttempt(setResult(addEvidence(opened, evidence), IMPORT_RESULT), moment, {
    decision: "refine",
    criteria: sortedBy(criteriaItems(created), (item) => item.criterionID).map(({ criterionID }) => (
      { criterionID, criterionRevision: 1, verdict: "unverified", evidenceRefs: [] }
    )),
  });
}

/**
 * Whether `existing` came from the same import that would make `fresh`. Without overrides the source digest
 * decides, since another release may have read the same README differently.
 */
export function isSameMigration(existing: GoalRecord, fresh: GoalRecord): boolean {
  const origin = (record: GoalRecord): string => {
    const { metadata, spec, status: { migration } } = record.goal;
    const attempt = findAttempt(record, MIGRATION_ATTEMPT);
    return JSON.stringify([
      metadata.annotations![OWNER_ROOT_KEY],
      spec.scope,
      spec.retention,
      { ...migration, migratedAt: "" },
      attempt && [...manifest(attempt)].filter(([file]) => file !== "result.md"),
      migration.extractionMode === "overridden"
      && [spec.title, criteriaItems(record).map((it) => it.statement)],
    ]);
  };
  return origin(existing) === origin(fresh);
}
