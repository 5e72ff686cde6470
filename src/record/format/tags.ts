// What a backlog needs to know of a goal besides its terms. Tags are kept in annotations, which the Go
// implementation carries along, so a tagged goal stays readable by it.
import type { Goal } from "../../../gen/types.ts";
import { sortedSet } from "../../system/text.ts";
import type { GoalRecord } from "./record.ts";

export interface Tags {
  /** From 0, the most urgent, to 4. */
  priority?: number;
  labels?: string[];
  assignee?: string;
  /** The goal that took this one's place. */
  successor?: string;
}

export const DEFAULT_PRIORITY = 2;

const KEY_PREFIX = "goals.alwaldend.com/";
/** The one annotation that holds a list, with an entry on each line. */
export const LABELS_KEY = `${KEY_PREFIX}labels`;
const PRIORITY_KEY = `${KEY_PREFIX}priority`;
const ASSIGNEE_KEY = `${KEY_PREFIX}assignee`;
const SUCCESSOR_KEY = `${KEY_PREFIX}successor`;

export function tagsOf({ metadata: { annotations = {} } }: Goal): Tags {
  const priority = annotations[PRIORITY_KEY];
  return {
    priority: priority && /^[0-4]$/.test(priority) ? Number(priority) : undefined,
    labels: annotations[LABELS_KEY] ? annotations[LABELS_KEY].split("\n") : undefined,
    assignee: annotations[ASSIGNEE_KEY] || undefined,
    successor: annotations[SUCCESSOR_KEY] || undefined,
  };
}

/** Sets the annotations that are given. An empty one is removed. */
export function withAnnotations(record: GoalRecord, changes: Record<string, string>): GoalRecord {
  const { metadata } = record.goal;
  const annotations = { ...metadata.annotations, ...changes };
  for (const key in changes) if (!changes[key]) delete annotations[key];
  return { ...record, goal: { ...record.goal, metadata: { ...metadata, annotations } } };
}

/** Sets the tags that are given, and keeps the others. An empty text or list removes its tag. */
export function withTags(record: GoalRecord, tags: Tags): GoalRecord {
  const given = Object.entries(tags).filter(([, value]) => value !== undefined).map(([name, value]) => [
    KEY_PREFIX + name,
    Array.isArray(value) ? sortedSet(value).join("\n") : String(value),
  ]);
  return withAnnotations(record, Object.fromEntries(given));
}

// What an imported goal remembers of its source. It is kept in annotations, as tags are.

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
