import { type GoalSummary, summarize } from "../../model/backlog/summary.ts";
import { digest } from "../../model/base/digest.ts";
import { catalogEntry } from "../../model/documents/catalog.ts";
import { CRITERIA_FILE, GOAL_FILE } from "../../model/record/layout.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { Entries, Folder } from "../codec/folder.ts";
import { loadRecord } from "../codec/load.ts";
import type { CataloguedGoal, Reading } from "./readings.ts";

function loadChecked(folder: Folder, top: Entries): GoalRecord {
  return loadRecord(folder, { thorough: true, texts: "none" }, top);
}

export function readChecked(folder: Folder, top: Entries): GoalSummary {
  return summarize(loadChecked(folder, top).goal);
}

export function readEntry(folder: Folder, top: Entries): CataloguedGoal {
  const record = loadChecked(folder, top);
  const input = (file: string, role: string) => ({
    path: folder.label(file),
    role,
    digest: digest(folder.bytes(file, top.get(file))),
  });
  return {
    ...summarize(record.goal),
    entry: catalogEntry(record, folder.label("")),
    inputs: [input(CRITERIA_FILE, "criteria-manifest"), input(GOAL_FILE, "goal-manifest")],
  };
}

/** Validates each record in full and, while its lock is held, adds what `describe` says of it. */
export function describedBy<T>(
  describe: (record: GoalRecord, folder: Folder) => T,
): Reading<GoalSummary & T> {
  const read = (folder: Folder, top: Entries) => {
    const record = loadChecked(folder, top);
    return { ...summarize(record.goal), ...describe(record, folder) };
  };
  return { reader: () => Promise.resolve(read) };
}
