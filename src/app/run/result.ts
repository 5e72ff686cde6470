// How a run ended, and what the person should do next.
import type { RunResult, StallReason } from "../../../gen/types.ts";
import { THE_GOAL } from "../../model/base/errors.ts";
import { reviewHint } from "../../model/gate/obstacles.ts";
import { type Stall, stepsTaken } from "../../model/loop/next-step.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import type { ConfirmedCopy } from "../../stores/home/confirmed.ts";
import { wordsOf } from "../context.ts";
import type { Runner } from "./runner.ts";

export interface Ending {
  /** Absent when the record could not be read. */
  record?: GoalRecord;
  stall?: Stall;
  /** The confirmed copy that a stall concerns, if it is not this goal's own. */
  copy?: ConfirmedCopy;
  interrupted?: true;
}

function advice(
  reason: StallReason,
  steps: number,
  record: GoalRecord | undefined,
  copy: ConfirmedCopy,
): string {
  const addItem = `\`goal ledger add ${THE_GOAL} --item TEXT --verify COMMAND\``;
  return {
    EmptyLedger: `Run again with another --planner, or add items yourself with ${addItem}`,
    NothingToProve:
      `Add a check that fails now with ${addItem}, or accept it with \`goal finish ${THE_GOAL} --already-met\``,
    LedgerRegressed: copy.value
      ? `Restore the record. The confirmed copy is ${copy.name}; delete it only to accept the change`
      : "Restore the record, then run again",
    NoProgress:
      `Read \`goal brief ${THE_GOAL}\` and the run's logs, add what helps with \`goal note\`, and run again`,
    BudgetExhausted: `Run again with more steps, such as --max-steps ${steps + 10}`,
    StepFailed: "Fix the agent's command, then run again",
    ApprovalNeeded:
      `Read the checks with \`goal ledger list ${THE_GOAL}\`, then run again on a terminal or with --yes`,
    HoldoutFailed: "Read the work, then run again",
    ReviewRejected: "Read the findings, then run again",
    ReviewNeeded: record ? reviewHint(record) : "",
  }[reason];
}

export function runResult(runner: Runner, ending: Ending): RunResult {
  const { goal, options, confirmed } = runner;
  const { record, stall, copy = confirmed } = ending;
  const { outcome = "open", execution } = record?.goal.status ?? {};
  const steps = record ? stepsTaken(runner.state(record), confirmed.value) : confirmed.value?.steps ?? 0;
  const result = (
    phase: RunResult["phase"],
    reason: RunResult["reason"],
    message?: string,
    hint?: string,
  ): RunResult => ({
    goalID: goal.id,
    // An outcome that the run does not believe is not repeated.
    outcome: stall && outcome === "achieved" ? "open" : outcome,
    phase,
    reason,
    steps,
    message,
    hint: hint && hint.replaceAll(THE_GOAL, wordsOf(goal)),
  });

  if (stall) return result("Stalled", stall.reason, stall.message, advice(stall.reason, steps, record, copy));
  if (outcome === "achieved") return result("Converged", "");
  if (ending.interrupted) {
    return result("Stalled", "Interrupted", "The run was interrupted", "Run again to resume");
  }
  if (outcome !== "open") {
    return result("Stalled", "Closed", `The goal is ${outcome}`, "See what is open with `goal ready`");
  }
  if (execution === "active" && options.planOnly) {
    return { ...result("Planned", ""), items: record?.goal.spec.ledger };
  }
  return result(
    "Stalled",
    "Paused",
    `The goal is ${execution}, and not by a run`,
    `Run \`goal unpause ${THE_GOAL}\`, then run again`,
  );
}
