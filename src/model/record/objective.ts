import { trim, withLf, withoutBom } from "../base/text.ts";
import { attemptPath } from "./layout.ts";
import { findAttempt, type GoalRecord } from "./record.ts";

/** The attempt that holds the notes from which `migrate` made a goal. Its plan is their README. */
export const MIGRATION_ATTEMPT = "imported-unversioned";

export function migratedReadmePath(record: GoalRecord): string | undefined {
  const attempt = record.goal.status.migration.sourceFormat && findAttempt(record, MIGRATION_ATTEMPT);
  return attempt ? attemptPath(attempt, "plan.md") : undefined;
}

/** What the goal is for. A migrated goal has no objective, which the Go implementation could not read, so its README stands in. */
export function objectiveOf(record: GoalRecord): string | undefined {
  const readme = record.texts.get(migratedReadmePath(record) ?? "");
  return record.goal.spec.objective ?? (readme && trim(withLf(withoutBom(readme))));
}
