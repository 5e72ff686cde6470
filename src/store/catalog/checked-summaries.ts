import { type GoalSummary, summarize } from "../../domain/catalog/summary.ts";
import type { GoalRecord } from "../../domain/record/record.ts";
import type { Entries, Folder } from "../files/folder.ts";
import { refusePending } from "../record/documents.ts";
import { loadFiles } from "../record/load.ts";
import type { Reading } from "./scan.ts";

function loadChecked(folder: Folder, top: Entries): GoalRecord {
  refusePending(folder, top);
  return loadFiles(folder, top, { thorough: true, texts: "none" });
}

export function readCheckedSummary(folder: Folder, top: Entries): GoalSummary {
  return summarize(loadChecked(folder, top).goal);
}

/** Validates each record in full and, while its lock is held, adds what `describe` says of it. */
export function describedBy<T>(
  describe: (record: GoalRecord, folder: Folder) => T,
  index?: string,
): Reading<GoalSummary & T> {
  const read = (folder: Folder, top: Entries) => {
    const record = loadChecked(folder, top);
    return { ...summarize(record.goal), ...describe(record, folder) };
  };
  return { index, reader: () => Promise.resolve(read) };
}
