import { type GoalSummary, summarize } from "../../domain/catalog/summary.ts";
import type { Entries, Folder } from "../files/folder.ts";
import { readGoalFile, refusePending } from "../read/documents.ts";

export function readSummary(folder: Folder, top: Entries): GoalSummary {
  refusePending(folder, top);
  return summarize(readGoalFile(folder, top));
}
