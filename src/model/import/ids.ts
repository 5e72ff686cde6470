import { sha256Hex } from "../base/digest.ts";

const LONGEST = 63;

/** A valid goal ID that is as close to `name` as can be. The same name always gives the same ID. */
export function idFrom(name: string): string {
  const slug = name.toLowerCase().replace(/[^a-z0-9]+/g, (run) => run === "." ? run : "-").replace(
    /^\W|\W$/g,
    "",
  );
  // Names that lose letters or their end must still differ from each other.
  if (slug && slug.length <= LONGEST && !/[^\x00-\x7f]/.test(name)) return slug;
  const mark = sha256Hex(name.normalize()).slice(0, 6);
  return `${slug.slice(0, LONGEST - mark.length - 1).replace(/\W$/, "") || "goal"}-${mark}`;
}

/** One ID for each name, in order. A name that repeats, or differs only in case or marks, gets a number. */
export function uniqueIDs(names: readonly string[]): string[] {
  const wanted = names.map(idFrom);
  const taken = new Set(wanted);
  const uses = new Map<string, number>();
  return wanted.map((id) => {
    let count = (uses.get(id) ?? 0) + 1;
    while (count > 1 && taken.has(idFrom(`${id}-${count}`))) count++;
    uses.set(id, count);
    return count === 1 ? id : idFrom(`${id}-${count}`);
  });
}
