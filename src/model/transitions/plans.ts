import type { CheckpointInput, Plan } from "../../../gen/types.ts";
import { GoalError, THE_GOAL } from "../base/errors.ts";
import { type GoalRecord, withStatus } from "../record/record.ts";

export type PlanChange = Pick<
  CheckpointInput,
  "planId" | "planStrategy" | "planState" | "planRejectionReason"
>;

/** Creates the plan, ends it, or with `planId` alone checks that it exists. */
export function changePlan(record: GoalRecord, change: PlanChange): GoalRecord {
  const { planId: planID, planStrategy: strategy, planState: state, planRejectionReason } = change;
  if (!planID) return record;
  const plans = record.goal.status.plans ?? [];
  const known = plans.find((plan) => plan.planID === planID);
  const hint = `See the plans with \`goal show ${THE_GOAL}\``;
  if (strategy) {
    if (known) throw new GoalError("already-exists", `Cannot create the plan "${planID}": it exists`, hint);
    const earlier = plans.map((plan): Plan =>
      plan.state === "active" ? { ...plan, state: "superseded" } : plan
    );
    return withStatus(record, { plans: [...earlier, { planID, state: "active", strategy }] });
  }
  if (!known) throw new GoalError("not-found", `The goal has no plan "${planID}"`, hint);
  if (!state) return record;
  if (known.state !== "active") {
    throw new GoalError("invalid-transition", `Cannot end the plan "${planID}": it is ${known.state}`, hint);
  }
  return withStatus(record, {
    plans: [...plans.slice(0, -1), { ...known, state, rejectionReason: planRejectionReason }],
  });
}
