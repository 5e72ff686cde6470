// The ways of getting one answer from each record of a catalog.
import type { Catalog, CatalogEntry } from "../../../gen/types.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import type { Entries, Folder } from "../codec/folder.ts";

export interface Reading<T> {
  /** Only a named reading can be indexed, or shared with a second thread. */
  name?: string;
  /** One file gives the answer, so no lock is needed unless a write is under way. */
  singleFile?: boolean;
  /** Read every record, trusting no index. */
  thorough?: boolean;
  /** Loaded only when the index falls short, which keeps parsers and validators off the warm path. */
  reader(): Promise<(folder: Folder, top: Entries) => T>;
}

/** `goal.yaml` alone. */
export const SUMMARIES: Reading<GoalSummary> = {
  name: "summaries",
  singleFile: true,
  reader: async () => (await import("./summaries.ts")).readSummary,
};

/** The same answer, for records that are valid in full. */
export const CHECKED_SUMMARIES: Reading<GoalSummary> = {
  name: "checked",
  reader: async () => (await import("./checked-summaries.ts")).readChecked,
};

export type CataloguedGoal = GoalSummary & { entry: CatalogEntry; inputs: Catalog["inputs"] };

/** What a catalog file says of each record that is valid in full. */
export const ENTRIES: Reading<CataloguedGoal> = {
  name: "entries",
  reader: async () => (await import("./checked-summaries.ts")).readEntry,
};

export const NAMED_READINGS: readonly Reading<GoalSummary>[] = [SUMMARIES, CHECKED_SUMMARIES, ENTRIES];
