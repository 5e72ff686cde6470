import path from "path-browserify";
import { byID } from "../model/backlog/graph.ts";
import type { GoalSummary } from "../model/backlog/summary.ts";
import type { GoalError } from "../model/base/errors.ts";
import { finish } from "../model/gate/finish.ts";
import type { Claim } from "../model/gate/obstacles.ts";
import type { RoundResult } from "../model/ledger/round-file.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { catalogAround } from "../stores/folder/roots.ts";
import { CHECKED_SUMMARIES, scan } from "../stores/folder/scan.ts";
import { updateGoal, type UpdateOptions } from "../stores/folder/update.ts";
import type { Workspace } from "../system/workspace.ts";

export interface FinishRequest extends UpdateOptions {
  /** The record whose whole ledger `round` ran. */
  began: GoalRecord;
  round?: RoundResult;
  claim: Claim;
  /** Leave a goal alone that was stopped while the checks ran. */
  onlyIfActive?: boolean;
  /** More that belongs in the same commit. */
  also?(record: GoalRecord): GoalRecord;
}

/** The goal's prerequisites that exist and are valid in full. No index is trusted. */
export async function readPrerequisites(
  ws: Workspace,
  dir: string,
  record: GoalRecord,
): Promise<Map<string, GoalSummary>> {
  const needs = (record.goal.spec.relationships.dependsOnGoalRefs ?? []).map(({ name }) => name);
  return byID((await scan(ws, catalogAround(ws, path.dirname(dir)), CHECKED_SUMMARIES, needs)).goals);
}

/** Takes a round through the gate. The caller holds the goal's lease. */
export async function passGate(
  ws: Workspace,
  dir: string,
  { began, round, claim, onlyIfActive, also, expectedResourceVersion }: FinishRequest,
): Promise<{ record: GoalRecord; refusal?: GoalError }> {
  // An achieved goal stays achieved, so prerequisites can be read before this goal is locked.
  const prerequisites = await readPrerequisites(ws, dir, began);
  let refusal: GoalError | undefined;
  const record = await updateGoal(ws, dir, { expectedResourceVersion, thorough: true }, (current, moment) => {
    if (onlyIfActive && current.goal.status.execution !== "active") return current;
    const verdict = finish(current, { began, round, claim, prerequisites }, moment);
    refusal = verdict.refusal;
    return also?.(verdict.record) ?? verdict.record;
  });
  return { record, refusal };
}
