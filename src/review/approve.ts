// `goal approve`. It stops a careless agent, but not one that edits the record by hand.
import type { ApprovedGoal, Caveat, Criterion, LedgerView } from "../../gen/types.ts";
import { agentName, gitIdentity } from "../backlog/claims.ts";
import { type GoalHandle, updateGoal } from "../record/context.ts";
import { approvalsOf, approve, pendingApprovals, unapproved } from "../record/format/approvals.ts";
import { caveatsOf } from "../record/format/caveats.ts";
import { type GoalRecord, referenceTo } from "../record/format/record.ts";
import { itemWords } from "../record/format/wording.ts";
import { currentLedger } from "../record/ledger.ts";
import { requireOpen } from "../record/transitions/guards.ts";
import { readTree } from "../record/tree/tree.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { clip, oneLine, printable } from "../system/text.ts";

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
  const record = await goals.read(id, { fromFiles: true });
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

// What a person reads before they approve.

const ITEMS_SHOWN = 20;

function approvalQuestion(
  { goal: { metadata, spec, status } }: GoalRecord,
  ledger: LedgerView,
  { criteria, caveats, by }: { criteria: readonly Criterion[]; caveats: readonly Caveat[]; by: string },
): string {
  const part = (title: string, lines: readonly string[]) =>
    lines.length > 0
      ? `\n${title}\n${lines.map((line) => `  ${line.replaceAll("\n", "\n    ")}\n`).join("")}`
      : "";
  const hidden = ledger.total - ITEMS_SHOWN;
  return printable([
    `${oneLine(spec.title)} (${metadata.name})\n`,
    part("Objective", spec.objective ? [clip(spec.objective, 1000)] : []),
    part("Checks", [
      ...ledger.items.slice(0, ITEMS_SHOWN).map((item) =>
        `${itemWords(item)}: ${oneLine(item.item)}\n$ ${item.verify}`
      ),
      ...hidden > 0 ? [`and ${hidden} more`] : [],
    ]),
    part("You approve", criteria.map(({ statement }) => statement)),
    part("You accept these caveats", caveats.map(({ kind, detail }) => `${kind}: ${detail}`)),
    status.outcome === "open" && criteria.length > 0
      ? "\nThe approval lapses if a file changes before the goal is finished."
      : "",
    `\nApprove as ${by}?`,
  ].join(""));
}
