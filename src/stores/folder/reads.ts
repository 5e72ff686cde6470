// Reading one record with the help of the index. The caller holds the goal's lock.
import type { GoalAttempt } from "../../../gen/types.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { DiskFolder } from "../codec/folder.ts";
import { Home } from "../home/home.ts";
import type { ReadOptions } from "../store.ts";
import { SPARES_LOADING, StampIndex } from "./stamp-index.ts";

type IndexedRecord = Omit<GoalRecord, "texts"> & { texts: [path: string, text: string][] };

/** The index of one goal's attempts, which is read only if it is asked for. */
export function attemptIndex(home: Home, { dir }: DiskFolder): () => StampIndex<GoalAttempt> {
  return () => new StampIndex(home, "attempts", dir, () => dir);
}

/** Loads a record from its files, except for the attempts that the index has and that have not changed. */
export async function loadFromFiles(
  home: Home,
  folder: DiskFolder,
  { texts, thorough }: ReadOptions,
): Promise<GoalRecord> {
  const { loadRecord } = await import("../codec/load.ts");
  return loadRecord(folder, {
    texts,
    cache: thorough || texts === "all" ? undefined : attemptIndex(home, folder),
  });
}

/** A record to show comes whole from the index if no file has changed, which spares loading the parser and validators. */
export async function readRecord(
  home: Home,
  folder: DiskFolder,
  options: ReadOptions = {},
): Promise<GoalRecord> {
  if (!options.toShow) return loadFromFiles(home, folder, options);
  const index = new StampIndex<IndexedRecord>(home, "record", folder.dir, () => folder.dir);
  const known = index.recall("");
  if (known) return { ...known, texts: new Map(known.texts) };
  const record = await loadFromFiles(home, folder, {});
  index.learn("", folder.touched, { ...record, texts: [...record.texts] }, SPARES_LOADING);
  index.save();
  return record;
}
