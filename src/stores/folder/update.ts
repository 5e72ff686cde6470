import type { GoalRecord, Moment } from "../../model/record/record.ts";
import { requireVersion } from "../../model/transitions/guards.ts";
import { seal } from "../../model/transitions/seal.ts";
import type { Workspace } from "../../system/workspace.ts";
import { Folder } from "../codec/folder.ts";
import { loadRecord } from "../codec/load.ts";
import { publish } from "./publication.ts";
import { withWriteLocks } from "./write-locks.ts";

export interface UpdateOptions {
  expectedResourceVersion?: string;
  thorough?: boolean;
}

export type Transition = (record: GoalRecord, moment: Moment) => GoalRecord;

/** Stores one transition of a record that was loaded through `folder`. The caller holds the goal's lock. */
export function commit(folder: Folder, before: GoalRecord, transition: Transition): GoalRecord {
  const moment = folder.ws.moment();
  const after = transition(before, moment);
  if (after === before) return before;
  const sealed = seal(before, after, moment.now);
  publish(folder, before, sealed);
  return sealed;
}

/** Runs `action` on the record as it is under the goal's write lock. */
export function withGoal<T>(
  ws: Workspace,
  dir: string,
  { expectedResourceVersion, thorough }: UpdateOptions,
  action: (record: GoalRecord, folder: Folder) => T,
): Promise<T> {
  return withWriteLocks(ws, { goals: [dir] }, () => {
    const folder = new Folder(ws, dir);
    const record = loadRecord(folder, { thorough });
    requireVersion(record, expectedResourceVersion);
    return action(record, folder);
  });
}

/** Every change to a goal: lock, load, transition, validate, publish. Returning the same record writes nothing. */
export function updateGoal(
  ws: Workspace,
  dir: string,
  options: UpdateOptions,
  transition: Transition,
): Promise<GoalRecord> {
  return withGoal(ws, dir, options, (record, folder) => commit(folder, record, transition));
}
