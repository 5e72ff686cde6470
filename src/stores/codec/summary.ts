import { summarizeWhole } from "../../model/backlog/details.ts";
import { type GoalSummary, summarize } from "../../model/backlog/summary.ts";
import { readGoalFile, refusePending } from "./documents.ts";
import { Folder } from "./folder.ts";
import { loadRecord } from "./load.ts";

/** From `goal.yaml` alone, unless it is to be `checked` against every other file. */
export function readGoalSummary(folder: Folder, checked: boolean, top = folder.list("")): GoalSummary {
  refusePending(folder, top);
  return checked
    ? summarizeWhole(loadRecord(folder, { texts: "none" }, top))
    : summarize(readGoalFile(folder, top));
}
