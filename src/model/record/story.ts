import type { GoalRecord } from "./record.ts";

/** The start of an artifact. */
export interface Excerpt {
  text: string;
  bytesLeftOut: number;
}

/** A record with as much of its plans, results and evidence as a report has room for, by path. */
export interface Story {
  record: GoalRecord;
  excerpts: ReadonlyMap<string, Excerpt>;
}
