import { contract } from "../../gen/commands/validate.ts";
import type { GoalValidation, ValidateInput } from "../../gen/types.ts";
import type { Scope } from "../app/history.ts";
import { plural } from "../model/base/text.ts";
import { API_VERSION } from "../model/record/record.ts";
import { catalogRoots } from "../stores/folder/roots.ts";
import { CHECKED_SUMMARIES, refuseBroken, scan } from "../stores/folder/scan.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { Workspace } from "../system/workspace.ts";
import { defineCommand } from "./command.ts";

async function validateOne(ws: Workspace, input: ValidateInput): Promise<{ count: number; scope: Scope }> {
  const dir = await selectGoal(ws, input);
  await (await import("../stores/codec/load.ts")).readGoal(ws, dir, { thorough: true, texts: "none" });
  return { count: 1, scope: { dir } };
}

async function validateAll(
  ws: Workspace,
  { goalsRoot }: ValidateInput,
): Promise<{ count: number; scope: Scope }> {
  const roots = catalogRoots(ws, goalsRoot);
  const { goals, broken } = await scan(ws, roots, { ...CHECKED_SUMMARIES, thorough: true });
  refuseBroken(broken);
  return { count: goals.length, scope: { root: goalsRoot && roots[0] } };
}

export default defineCommand({
  summary: "Check every file of one goal, or of all goals",
  details:
    "With --against, every goal committed at that revision must still exist, with its ledger, closed attempts and "
    + "criteria history intact. Workspace goals are not in git, so it cannot cover them.",
  input: contract,
  outputs: ["outputs/goal-validation"],
  argument: "goal",
  effect: "read",
  examples: ["", "--against origin/main"],
  async run(input, ws): Promise<GoalValidation> {
    const { against } = input;
    const { count, scope } = await (input.goal || input.goalDir ? validateOne : validateAll)(ws, input);
    const compared = against
      ? await (await import("../app/history.ts")).compareWithRevision(ws, against, scope)
      : undefined;
    return { apiVersion: API_VERSION, count, kind: "GoalValidation", valid: true, against, compared };
  },
  text: ({ count, against, compared }) =>
    `${plural(count, "goal is", "goals are")} valid${
      against ? `; ${compared} compared with ${against}` : ""
    }`,
});
