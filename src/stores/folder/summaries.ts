import { type GoalSummary, summarize } from "../../model/backlog/summary.ts";
import { readGoalFile, refusePending } from "../codec/documents.ts";
import type { Entries, Folder } from "../codec/folder.ts";

export function readSummary(folder: Folder, top: Entries): GoalSummary {
  refusePending(folder, top);
  return summarize(readGoalFile(folder, top));
}
