// The ways of getting one answer from each record of a catalog.
import type { Catalog, CatalogEntry } from "../../../gen/types.ts";
import type { GoalSummary } from "../../domain/catalog/summary.ts";
import type { Entries, Folder } from "../files/folder.ts";

export interface Answers {
  /** From `goal.yaml` alone. */
  summaries: GoalSummary;
  /** The same, for a record that is valid in full. */
  checked: GoalSummary;
  /** What a catalog file says of a record that is valid in full. */
  entries: GoalSummary & { entry: CatalogEntry; inputs: Catalog["inputs"] };
}

export type Reader<T> = (folder: Folder, top: Entries) => T;

/** Each is loaded only when the index falls short, which keeps parsers and validators off the warm path. */
export const READERS: { [Kind in keyof Answers]: () => Promise<Reader<Answers[Kind]>> } = {
  summaries: async () => (await import("./read-summary.ts")).readSummary,
  checked: async () => (await import("./read-checked.ts")).readChecked,
  entries: async () => (await import("./read-checked.ts")).readEntry,
};
