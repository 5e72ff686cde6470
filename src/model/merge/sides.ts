import type { GoalRecord } from "../record/record.ts";
import { canonical, mergeValue, type Versions } from "./values.ts";

/** The records under merge, as each part of the merge sees them. */
export interface Sides extends Versions<GoalRecord> {
  /** Reports what cannot be settled, with what `first` and `second` say. The caller goes on with `first`. */
  conflict(field: string, first: string, second: string): void;
}

function plainly(value: unknown): string {
  return typeof value === "string" ? value : canonical(value) || "none";
}

/** Merges one field, and reports a conflict if the two sides changed it differently. */
export function mergeField<V>(
  sides: Sides,
  field: string,
  read: (record: GoalRecord) => V,
  describe: (value: V) => string = plainly,
): V {
  const { value, rival } = mergeValue(sides, read);
  if (rival) sides.conflict(field, describe(value), describe(read(sides.second)));
  return value;
}

/** Cuts a merged list to its limit, keeping the entries of `first`. Any cut is reported as a conflict. */
export function withinLimit<T>(sides: Sides, field: string, joined: T[], limit: number): T[] {
  const excess = `its own, and the other's up to the limit of ${limit}`;
  if (joined.length > limit) sides.conflict(field, excess, excess);
  return joined.slice(0, limit);
}
