import { digest } from "../../system/digest.ts";
import { summarizeWhole } from "../format/details.ts";
import { CRITERIA_FILE, GOAL_FILE } from "../format/layout.ts";
import { type GoalSummary, summarize } from "../format/summary.ts";
import { catalogEntry } from "./catalog.ts";
import { readGoalFile, refusePending } from "./documents.ts";
import { Folder } from "./folder.ts";
import { type LoadOptions, loadRecord } from "./load.ts";

/** From `goal.yaml` alone, unless it is to be `checked` against every other file. */
export function readGoalSummary(
  folder: Folder,
  { checked, catalogued, cache }: Pick<LoadOptions, "cache"> & { checked?: boolean; catalogued?: boolean },
  top = folder.list(""),
): GoalSummary {
  refusePending(folder, top);
  if (!checked) return summarize(readGoalFile(folder, top));
  const record = loadRecord(folder, { texts: "none", cache }, top);
  if (!catalogued) return summarizeWhole(record);
  const [goalDigest, criteriaDigest] = [GOAL_FILE, CRITERIA_FILE].map((file) =>
    digest(folder.bytes(file, top.get(file)))
  );
  return {
    ...summarizeWhole(record),
    catalogued: { entry: catalogEntry(record, ""), goalDigest, criteriaDigest },
  };
}
