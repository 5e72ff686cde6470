// What an imported goal remembers of its source. It is kept in annotations, as tags are.
import type { Goal } from "../../../gen/types.ts";
import type { GoalRecord } from "../record/record.ts";
import { withAnnotations } from "../record/tags.ts";

/** The accepted attempt of a goal that was finished in its tracker, and that nothing here has checked. */
export const IMPORTED_AS_DONE = "imported-as-done";

export interface Mark {
  /** The format, then the source's name if it has one. */
  source: string;
  /** What the source calls the task. */
  id: string;
  /** The digest of the task as it was imported. */
  digest: string;
  /** The goal's version after the import. Any later one means that work has touched it. */
  version: string;
}

const KEY = "goals.alwaldend.com/source";

export function markOf({ metadata: { annotations = {} } }: Goal): Mark | undefined {
  const [source, id, digest, version] = ["", "-id", "-digest", "-version"].map((end) =>
    annotations[KEY + end]
  );
  return source ? { source, id, digest, version } : undefined;
}

/** Whether the goal's record is just as an import left it. */
export function isUntouched(goal: Goal): boolean {
  return markOf(goal)?.version === goal.metadata.resourceVersion;
}

/** In Backlog.md and on GitHub, a part can start whatever its parent waits for. */
export function ignoresParentWaits(mark: Pick<Mark, "source"> | undefined): boolean {
  return !!mark && /^(backlog|github)\b/.test(mark.source);
}

export function withMark(record: GoalRecord, { source, id, digest, version }: Mark): GoalRecord {
  return withAnnotations(record, {
    [KEY]: source,
    [`${KEY}-id`]: id,
    [`${KEY}-digest`]: digest,
    [`${KEY}-version`]: version,
  });
}
