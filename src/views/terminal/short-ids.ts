import { repeated } from "../../model/base/text.ts";

const LONGEST = 32;

/** Gives a way to shorten long IDs. A prefix names a goal, so one is used wherever it tells these goals apart. */
export function shortener(ids: readonly string[]): (id: string) => string {
  const prefix = (id: string) => id.slice(0, LONGEST - 1);
  const shared = new Set(repeated(ids.map(prefix)));
  return (id) => id.length <= LONGEST || shared.has(prefix(id)) ? id : `${prefix(id)}…`;
}
