import type { PlanGoal, SourceFormat } from "../../../gen/types.ts";
import type { EvidenceFile } from "../record/evidence.ts";
import type { NoteDraft } from "../record/notes.ts";
import type { Suspension } from "../transitions/lifecycle.ts";

/** One entry of a plan, with what a tracker knows besides. */
export interface Task extends Omit<PlanGoal, "priority"> {
  /** What the links of other tasks call it. The goal's ID is made from this. */
  id: string;
  /** Its file and line. */
  at: string;
  /** What its tracker calls it, where that differs from `id`. */
  sourceID?: string;
  priority?: number;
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
