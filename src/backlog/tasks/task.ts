import type { GoalType, PlanGoal, SourceFormat } from "../../../gen/types.ts";
import type { EvidenceFile, NoteDraft } from "../../record/format/evidence.ts";
import type { Suspension } from "../../record/transitions/lifecycle.ts";
import { sha256Hex } from "../../system/digest.ts";

/** One entry of a plan, with what a tracker knows besides. */
export interface Task extends Omit<PlanGoal, "priority"> {
  /** What the links of other tasks call it. The goal's ID is made from this. */
  id: string;
  /** Its file and line. */
  at: string;
  /** What its tracker calls it, where that differs from `id`. */
  sourceID?: string;
  priority?: number;
  /** The type that its labels amount to. */
  impliedType?: GoalType;
  finished?: "achieved" | "abandoned";
  /** Why nobody should start it yet, links aside. */
  hold?: Suspension;
  notes?: NoteDraft[];
  documents?: EvidenceFile[];
  /** A phrase for each thing that it holds and a goal cannot, such as `field "due_at"`. */
  unplaced?: string[];
}

/** What an importer read. */
export interface Source {
  format: SourceFormat;
  /** Tells this source from others of its format, such as a repository's name. */
  name?: string;
  tasks: Task[];
  /** A phrase for each row or file that is not a task. */
  unplaced: string[];
  /** Each starts with its file and line. One is enough to refuse the import. */
  problems: string[];
}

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
