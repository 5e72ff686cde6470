// `goal approve`. It stops a careless agent, but not one that edits the record by hand.
import type { ApprovedGoal } from "../../../gen/types.ts";
import { GoalError, THE_GOAL } from "../../model/base/errors.ts";
import { caveatsOf } from "../../model/gate/caveats.ts";
import { approvalsOf, approve, pendingApprovals, unapproved } from "../../model/record/approvals.ts";
import { referenceTo } from "../../model/record/record.ts";
import { requireOpen } from "../../model/transitions/guards.ts";
import { approvalQuestion } from "../../views/approval.ts";
import { readTree } from "../../worktree/tree.ts";
import { type GoalHandle, updateGoal } from "../context.ts";
import { agentName, gitIdentity } from "../identity.ts";
import { currentLedger } from "../reading/ledger.ts";

function notAPerson(cause: string): GoalError {
  return new GoalError(
    "approval-needed",
    `Only a person can approve, and ${cause}`,
    `Ask a person to run \`goal approve ${THE_GOAL}\` in their own terminal`,
  );
}

export async function approveGoal(goal: GoalHandle): Promise<ApprovedGoal> {
  const { ws, goals, id } = goal;
  const { system } = ws;
  if (agentName(system) || system.env("GOAL_DIR")) throw notAPerson("this is an agent's shell or a check");
  const record = await goals.read(id, { thorough: true });
  const isAchieved = record.goal.status.outcome === "achieved";
  if (!isAchieved) requireOpen(record);
  const currentTree = async () => isAchieved ? undefined : (await readTree(ws.root)).fingerprint;
  const tree = await currentTree();
  const criteria = isAchieved ? [] : pendingApprovals(record, tree);
  const caveats = caveatsOf(record);
  if (criteria.length + unapproved(caveats, record.goal).length === 0) {
    throw new GoalError(
      "invalid-transition",
      `"${id}" has nothing that awaits approval`,
      `See it with \`goal show ${THE_GOAL}\``,
    );
  }
  const by = await gitIdentity(ws);
  if (!by) {
    throw new GoalError(
      "usage",
      "An approval records your git identity, and git has none",
      "Set user.name and user.email with `git config`",
    );
  }

  const answer = await system.confirm(
    approvalQuestion(record, await currentLedger(goal, record), { criteria, caveats, by }),
  );
  if (answer === undefined) throw notAPerson("there is no terminal");
  if (!answer) throw new GoalError("approval-needed", `"${id}" was not approved`, "Nothing was changed");
  if (tree !== await currentTree()) {
    throw new GoalError(
      "tree-unstable",
      "Files changed while you were reading",
      `Run \`goal approve ${THE_GOAL}\` again`,
    );
  }
  // The person approved what they were shown, so the write fails if the goal has changed meanwhile.
  const shown = { expectedResourceVersion: record.goal.metadata.resourceVersion };
  const approved = await updateGoal(
    goal,
    shown,
    (current, moment) => approve(current, { by, tree, caveats }, moment),
  );
  return { ...referenceTo(approved), approval: approvalsOf(approved.goal).at(-1)! };
}
