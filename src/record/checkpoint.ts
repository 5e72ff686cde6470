import type { CheckpointInput } from "../../gen/types.ts";
import { readInput } from "../system/input.ts";
import { LIMITS } from "../system/limits.ts";
import { Workspace } from "../system/workspace.ts";
import { type GoalHandle, updateGoal } from "./context.ts";
import type { GoalRecord } from "./format/record.ts";
import { importEvidence, warnOfLeaks } from "./inputs.ts";
import { checkpoint, type CheckpointFiles, danglingNotes } from "./transitions/checkpoint.ts";

async function readFiles(ws: Workspace, input: CheckpointInput): Promise<CheckpointFiles> {
  const markdown = (file: string | undefined) => file && readInput(ws, file, LIMITS.markdownBytes);
  const typed = () => import("./checkpoint-files.ts");
  return {
    plan: markdown(input.planFile),
    result: markdown(input.resultFile),
    review: input.reviewFile ? (await typed()).readReviewFile(ws, input.reviewFile) : undefined,
    criteria: input.criteriaFile ? (await typed()).readCriteriaFile(ws, input.criteriaFile) : undefined,
    evidence: await importEvidence(ws, input.evidence),
  };
}

export async function writeCheckpoint(goal: GoalHandle, input: CheckpointInput): Promise<GoalRecord> {
  const { ws } = goal;
  const files = await readFiles(ws, input);
  const record = await updateGoal(
    goal,
    input,
    (current, moment) => checkpoint(current, input, files, moment),
  );
  const texts = { "--summary": input.summary, "--plan-file": files.plan, "--result-file": files.result };
  for (const [flag, text] of Object.entries(texts)) await warnOfLeaks(ws, flag, text);
  for (const warning of danglingNotes(record, input)) ws.system.warn(warning);
  return record;
}
