// Three-way merging of plain values, on which the merge of records is built.
import { sortedBy } from "../../system/text.ts";
import type { GoalRecord } from "../format/record.ts";

const isEmpty = (value: unknown) => value === null || (Array.isArray(value) && value.length === 0);

/** JSON in which the order of keys, and the ways of writing an empty list, make no difference. */
export function canonical(value: unknown): string {
  return JSON.stringify(value ?? null, (_, part: unknown) => {
    if (isEmpty(part)) return undefined;
    if (typeof part !== "object" || Array.isArray(part)) return part;
    return Object.fromEntries(sortedBy(Object.entries(part!), ([key]) => key));
  }) ?? "";
}

export function same(a: unknown, b: unknown): boolean {
  return a === b || canonical(a) === canonical(b);
}

/** Two versions of one thing, and the version that both came from. `first` wins what nothing else decides. */
export interface Versions<T> {
  base: T | undefined;
  first: T;
  second: T;
  /** Whether `first` has all the history of `second` and more. With no base, that makes it the newer one. */
  firstIsLater: boolean;
}

/** The merged value of one field. If the two sides changed it differently, it is `first`'s, and `rival` is set. */
export function mergeValue<T, V>(
  { base, first, second, firstIsLater }: Versions<T>,
  read: (version: T) => V,
): { value: V; rival?: true } {
  const [mine, other] = [read(first), read(second)];
  if (same(mine, other)) return { value: mine };
  if (base ? same(read(base), mine) : mine === undefined) return { value: other };
  if (base ? same(read(base), other) : other === undefined || firstIsLater) return { value: mine };
  return { value: mine, rival: true };
}

/** The entries that either side added, and those of the base that neither removed. */
export function mergeSet<T>({ base, first, second }: Versions<T>, read: (version: T) => string[]): string[] {
  const [before, mine, other] = [base ? read(base) : [], read(first), read(second)];
  return union(mine, other, String).filter((entry) =>
    !before.includes(entry) || (mine.includes(entry) && other.includes(entry))
  );
}

/** All of `first`, then what only `second` has. */
export function union<T>(
  first: readonly T[] | null | undefined,
  second: readonly T[] | null | undefined,
  key: (entry: T) => string,
): T[] {
  const known = new Set(first?.map(key));
  return [...first ?? [], ...(second ?? []).filter((entry) => !known.has(key(entry)))];
}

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
