// What keeps a goal from being finished, whatever its checks say.
import type { Obstacle } from "../../model/backlog/state.ts";
import { type GoalSummary, summarize } from "../../model/backlog/summary.ts";
import { Waits } from "../../model/backlog/waits.ts";
import { GoalError, THE_GOAL } from "../../model/base/errors.ts";
import { clip, oneLine, sortedSet } from "../../model/base/text.ts";
import { approvalsOf } from "../../model/record/approvals.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { requestApproval } from "../../stores/home/approval-requests.ts";
import type { Backlog } from "../../stores/store.ts";
import { commandLine, type GoalHandle, keyOf } from "../context.ts";
import { unapprovedCriteria } from "../reading/approval-state.ts";
import { survey } from "../reading/standings.ts";

/** The backlog, in which the goals that `subject` waits for have been validated in full, trusting no index. */
async function checkedAround(
  { goals: store }: GoalHandle,
  subject: GoalSummary,
  listed?: Backlog,
): Promise<Backlog> {
  const { goals, broken } = listed ?? await store.list();
  const waits = new Waits(goals);
  const only = [...waits.prerequisites(subject), ...waits.parts(subject.id)].map(({ id }) => id);
  const checked = await store.list({ only: sortedSet(only), checked: true, thorough: true });
  const others = goals.filter(({ id }) => id !== subject.id && !only.includes(id));
  // A part that cannot be read is not known to be done.
  const damagedParts = waits.parts(subject.id).filter(({ id }) =>
    checked.broken.some(({ goalID }) => goalID === id)
  );
  return {
    goals: [
      ...others,
      subject,
      ...checked.goals,
      ...damagedParts.map((part): GoalSummary => ({ ...part, outcome: "open" })),
    ],
    broken: [...broken, ...checked.broken],
  };
}

export function refusalFor(goal: GoalHandle, { code, reason, remedy }: Obstacle): GoalError {
  const wait = code === "parts-open" ? "Finish or abandon each part first" : "Achieve it first";
  return new GoalError(
    code,
    reason,
    remedy ? `Run \`${commandLine(goal, remedy)}\`` : `${wait}. \`goal status\` shows what is next`,
  );
}

/** The refusals for unmet prerequisites and open parts. These also keep a run from starting. */
export async function linkHolds(
  goal: GoalHandle,
  record: GoalRecord,
  listed?: Backlog,
): Promise<GoalError[]> {
  const subject = summarize(record.goal);
  const { standings } = await survey(goal, await checkedAround(goal, subject, listed));
  return standings.obstacles(subject).map((obstacle) => refusalFor(goal, obstacle));
}

/** The refusals for links and for missing approvals. If only approvals are missing, it records a request. */
export async function holdsOn(
  goal: GoalHandle,
  record: GoalRecord,
  tree?: string,
  listed?: Backlog,
): Promise<GoalError[]> {
  const held = await linkHolds(goal, record, listed);
  const pending = await unapprovedCriteria(goal, record, tree);
  if (pending.length === 0) return held;
  if (held.length === 0) requestApproval(goal.home, keyOf(goal));
  const lapsed = approvalsOf(record.goal).length > 0 ? "Files have changed since it was approved. " : "";
  return [
    ...held,
    new GoalError(
      "approval-needed",
      pending.map(({ statement }) => `${lapsed}A person must approve: ${clip(oneLine(statement), 120)}`).join(
        "\n",
      ),
      `Ask a person to run \`goal approve ${THE_GOAL}\` in their own terminal, then finish without changing a file`,
    ),
  ];
}
