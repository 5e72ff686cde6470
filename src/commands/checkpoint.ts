import { contract } from "../../gen/commands/checkpoint.ts";
import type { CheckpointInput } from "../../gen/types.ts";
import { LIMITS } from "../model/base/limits.ts";
import { checkFlags } from "../model/transitions/checkpoint-flags.ts";
import { checkpoint, type CheckpointFiles, danglingNotes } from "../model/transitions/checkpoint.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { updateGoal } from "../stores/folder/update.ts";
import { readInput } from "../system/input.ts";
import { Workspace } from "../system/workspace.ts";
import { defineCommand } from "./command.ts";
import { importEvidence, warnOfLeaks } from "./shared/inputs.ts";
import { confirmation, referenceTo } from "./shared/reference.ts";

async function readFiles(ws: Workspace, input: CheckpointInput): Promise<CheckpointFiles> {
  const markdown = (file: string | undefined) => file && readInput(ws, file, LIMITS.markdownBytes);
  const typed = () => import("../formats/checkpoint-files.ts");
  return {
    plan: markdown(input.planFile),
    result: markdown(input.resultFile),
    review: input.reviewFile ? (await typed()).readReviewFile(ws, input.reviewFile) : undefined,
    criteria: input.criteriaFile ? (await typed()).readCriteriaFile(ws, input.criteriaFile) : undefined,
    evidence: await importEvidence(ws, input.evidence),
  };
}

export default defineCommand({
  summary: "Write attempts, plans, reviews, criteria or state in detail",
  details:
    "The low-level write, for when note, pause and finish are not enough. It cannot achieve a goal that has a ledger.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  csv: ["evidence", "affectedCriteria", "regressionRefs"],
  effect: "write",
  examples: [
    `--expected-resource-version 3 --subject "commit 4f2a" --summary "Lexer fixed" --next-action "Run the suite"`,
    "--expected-resource-version 4 --close-attempt --review-file review.yaml",
  ],
  async run(input, ws) {
    checkFlags(input);
    const dir = await selectGoal(ws, input);
    const files = await readFiles(ws, input);
    const texts = { "--summary": input.summary, "--plan-file": files.plan, "--result-file": files.result };
    for (const [flag, text] of Object.entries(texts)) await warnOfLeaks(ws, flag, text, { quick: true });
    const record = await updateGoal(
      ws,
      dir,
      input,
      (current, moment) => checkpoint(current, input, files, moment),
    );
    for (const warning of danglingNotes(record, input)) ws.system.warn(warning);
    return referenceTo(record, ".");
  },
  text: confirmation("Updated"),
});
