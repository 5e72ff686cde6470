// How a run ended, and what the person should do next.
import type { RunResult, RunStatus, StallReason } from "../../../gen/types.ts";
import { goalArguments, type GoalHandle } from "../../record/context.ts";
import { unapproved } from "../../record/format/approvals.ts";
import { caveatsOf } from "../../record/format/caveats.ts";
import { continuation } from "../../record/format/continuation.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { typeOf } from "../../record/format/terms.ts";
import { type GoalError, THE_GOAL } from "../../system/errors.ts";
import { isStallReason, type Stall, stepsTaken } from "../loop/next-step.ts";
import { logFolder } from "./agent.ts";
import { type ConfirmedCopy, confirmedCopyOf } from "./confirm.ts";
import type { Runner } from "./runner.ts";

export interface Ending {
  /** Absent when the record could not be read. */
  record?: GoalRecord;
  stall?: Stall;
  /** This run took the goal through the gate. */
  isNew?: true;
}

type Run = Pick<Runner, "goal" | "options" | "supervisor" | "confirmed"> & { status?: RunStatus };

export const INTERRUPTED: Stall = {
  reason: "Interrupted",
  message: "The run was interrupted",
  hint: "Run again to resume",
};

export const SWITCHED: Stall = {
  reason: "Interrupted",
  message: "Git left the branch on which the run was working",
  hint: "Run again, here or back on that branch",
};

function restoreHint(copy: ConfirmedCopy): string {
  return copy.value
    ? `Restore the record. The confirmed copy is ${copy.name}; delete it only to accept the change`
    : "Restore the record, then run again";
}

export function regressed(message: string, copy: ConfirmedCopy): Stall {
  return { reason: "LedgerRegressed", message, hint: restoreHint(copy) };
}

function advice({ goal, supervisor, confirmed }: Run, reason: StallReason, steps: number): string {
  const addItem = `\`goal ledger add ${THE_GOAL} --item TEXT --verify COMMAND\``;
  const guide = `\`goal reply ${THE_GOAL} --message TEXT\`, and run again`;
  const see = `See the work with \`goal review ${THE_GOAL}\``;
  return {
    EmptyLedger: `Run again with another --planner, or add items yourself with ${addItem}`,
    NothingToProve: `Add a check that fails now with ${addItem}, or say what is missing with ${guide}`,
    LedgerRegressed: restoreHint(confirmed),
    NoProgress: `Read the logs in ${
      supervisor.ws.relative(goal.home.path(logFolder(goal)))
    }. Then guide the agent with ${guide}`,
    BudgetExhausted: `Run again with more steps, such as --max-steps ${steps + 10}`,
    StepFailed: "Fix the agent's command or its account, then run again",
    HoldoutFailed: `Run the holdout yourself to see why. Then guide the agent with ${guide}`,
    ReviewRejected: `${see}. If you disagree, \`goal approve ${THE_GOAL}\`. Otherwise ${guide}`,
    ApprovalNeeded:
      `Read the checks with \`goal ledger list ${THE_GOAL}\`, then run again on a terminal or with --yes`,
    ReviewNeeded: `${see}. Then \`goal approve ${THE_GOAL}\`, or ${guide}`,
  }[reason];
}

/** The ending of a run that found the goal paused or closed by someone else. */
function stoppedFromOutside(record: GoalRecord): Stall & Pick<RunResult, "question"> {
  const { outcome, execution } = record.goal.status;
  if (outcome !== "open") {
    return {
      reason: "Closed",
      message: `The goal is ${outcome}`,
      hint: "See what is open with `goal ready`",
    };
  }
  const { blocker } = continuation(record);
  const question = execution === "paused" ? undefined : blocker;
  const remedy = question
    ? `Answer with \`goal reply ${THE_GOAL} --message TEXT\``
    : `Run \`goal unpause ${THE_GOAL}\``;
  return {
    reason: "Paused",
    message: `The goal is ${execution}${blocker ? `: ${blocker}` : ""}`,
    hint: `${remedy}, then run again`,
    question,
  };
}

/** For a run that an error has ended, such as a full disk. */
export function failedWith(goal: GoalHandle, failure: GoalError): RunResult {
  const { message, hint } = failure.naming(THE_GOAL, goalArguments(goal));
  const steps = confirmedCopyOf(goal).value?.steps ?? 0;
  return { goalID: goal.id, outcome: "open", phase: "Stalled", reason: "WorkerFailed", steps, message, hint };
}

export function runResult(run: Run, { record, stall }: Ending): RunResult {
  const { goal, options, confirmed, status = { phase: "Stalled", steps: 0 } } = run;
  const { outcome = "open", execution } = record?.goal.status ?? {};
  const steps = stepsTaken(status, confirmed.value);
  const result = (part: Pick<RunResult, "outcome" | "phase" | "reason"> & Partial<RunResult>): RunResult => ({
    goalID: goal.id,
    ...part,
    steps,
    spent: status.spent,
    review: status.review,
  });

  if (outcome === "achieved" && !stall) {
    const caveats = unapproved(caveatsOf(record!), record!.goal);
    return result({
      outcome,
      phase: "Converged",
      reason: "",
      caveats: caveats.length > 0 ? caveats : undefined,
    });
  }
  if (!stall && execution === "active" && options.planOnly) {
    return result({
      outcome,
      phase: "Planned",
      reason: "",
      type: typeOf(record!),
      items: record!.goal.spec.ledger,
    });
  }
  const { reason, message, hint, question }: Stall & Pick<RunResult, "question"> = stall
    ?? stoppedFromOutside(record!);
  const next = hint ?? (isStallReason(reason) ? advice(run, reason, steps) : "Run again");
  return result({
    // A record that says "achieved" after a stall was not proven by the gate, so report it as open.
    outcome: outcome === "achieved" ? "open" : outcome,
    phase: "Stalled",
    reason,
    message,
    hint: next.replaceAll(THE_GOAL, goalArguments(goal)),
    question,
  });
}
