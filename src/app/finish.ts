import type { Achievement, FinishInput } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { checkAssertions, finish } from "../model/gate/finish.ts";
import type { Assertions } from "../model/gate/obstacles.ts";
import { type GoalRecord, referenceTo } from "../model/record/record.ts";
import { requireVersion } from "../model/transitions/guards.ts";
import { takeLease } from "../stores/home/lease.ts";
import type { Change, UpdateOptions } from "../stores/store.ts";
import { holding } from "../system/locks.ts";
import { keyOf, type OpenGoal } from "./context.ts";
import { holdsOn } from "./holds.ts";
import { importEvidence } from "./inputs.ts";
import { type Checked, checkItems } from "./verify.ts";

export interface FinishRequest extends UpdateOptions {
  /** The record whose whole ledger `checked` ran. */
  began: GoalRecord;
  checked?: Checked;
  assertions: Assertions;
  /** Leave a goal alone that was stopped while the checks ran. */
  onlyIfActive?: boolean;
}

/** Takes a round through the gate. The result is the refusal, if there is one. The caller holds the goal's lease. */
export async function passGate(
  goal: OpenGoal,
  { began, checked, assertions, onlyIfActive, expectedResourceVersion }: FinishRequest,
): Promise<Change<GoalError | undefined>> {
  // An achieved goal stays achieved, so prerequisites can be read before this goal is locked.
  const held = await holdsOn(goal, began);
  const finishing = { began, round: checked?.round, rounds: checked?.rounds ?? [], assertions, held };
  return goal.goals.update(
    goal.id,
    (record, moment) =>
      onlyIfActive && record.goal.status.execution !== "active"
        ? { record, result: undefined }
        : finish(record, finishing, moment),
    { expectedResourceVersion, thorough: true },
  );
}

export async function finishGoal(goal: OpenGoal, input: FinishInput): Promise<Achievement> {
  const assertions = {
    pass: input.pass,
    evidence: await importEvidence(goal.ws, input.evidence),
    alreadyMet: input.alreadyMet,
  };
  const began = await goal.goals.read(goal.id, { thorough: true });
  requireVersion(began, input.expectedResourceVersion);
  return holding([() => takeLease(goal.home, keyOf(goal), false)], async () => {
    checkAssertions(began, assertions);
    const checked = began.goal.spec.ledger && await checkItems(goal, began, input);
    const { record, result: refusal } = await passGate(goal, { ...input, began, checked, assertions });
    if (refusal) throw refusal;
    return {
      ...referenceTo(record),
      outcome: "achieved",
      attemptID: record.goal.status.acceptedAttemptID,
      tree: checked?.round.tree,
      items: checked?.round.checks ?? [],
      asserted: input.pass,
      alreadyMet: input.alreadyMet || undefined,
    };
  });
}
