import type { GoalAttempt } from "../../../gen/types.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { DiskFolder } from "../codec/folder.ts";
import { loadRecord } from "../codec/load.ts";
import { Home } from "../home/home.ts";
import type { ReadOptions } from "../store.ts";
import { StampIndex } from "./stamp-index.ts";

/** Loads a record, taking the attempts that have not changed from the index. The caller holds the goal's lock. */
export function loadIndexed(
  home: Home,
  folder: DiskFolder,
  { texts, thorough }: ReadOptions = {},
): GoalRecord {
  const cache = () => new StampIndex<GoalAttempt>(home, "attempts", folder.dir, () => folder.dir);
  return loadRecord(folder, { texts, cache: thorough || texts ? undefined : cache });
}
