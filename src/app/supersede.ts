import type { SupersedeInput } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { successor } from "../model/gate/succession.ts";
import { WORKSPACE_ROOT } from "../model/record/layout.ts";
import { goalID, type GoalRecord } from "../model/record/record.ts";
import { requireOpen, requireVersion } from "../model/transitions/guards.ts";
import { giveUp } from "../model/transitions/lifecycle.ts";
import { gatherAdditions } from "./additions.ts";
import { change, type OpenGoal } from "./context.ts";
import { refuseCycle } from "./links.ts";
import { parentGoal } from "./select.ts";

/** A repeat succeeds only if it asks for nothing that the successor lacks. */
function requireSameSuccessor(existing: GoalRecord, wanted: GoalRecord, words: string): void {
  const story = ({ goal }: GoalRecord) =>
    JSON.stringify(
      goal.spec.lineage?.map((
        { goalRef, reason, dropped },
      ) => [goalRef.name, reason, dropped.map(({ id }) => id)]),
    );
  const items = new Set(existing.goal.spec.ledger?.map(({ id }) => id));
  if (story(existing) === story(wanted) && wanted.goal.spec.ledger!.every(({ id }) => items.has(id))) return;
  throw new GoalError(
    "already-exists",
    `"${goalID(existing)}" already succeeds this goal, with another reason or other items`,
    `Go on from there: \`goal show ${words}\``,
  );
}

export async function supersedeGoal(goal: OpenGoal, input: SupersedeInput): Promise<GoalRecord> {
  const { ws, id } = goal;
  if (ws.system.env("GOAL_PHASE") && parentGoal(goal)?.id === id) {
    throw new GoalError(
      "run-in-progress",
      "An agent may not supersede the goal that it is working on",
      "Say what is wrong with `goal pause --as blocked --reason TEXT`, and leave the decision to a person",
    );
  }
  const seen = await goal.goals.read(id);
  const additions = await gatherAdditions(ws, input, { hasBaseline: !!seen.goal.status.baselineTree });
  return goal.goals.exclusively(async (goals) => {
    const old = await goals.read(id);
    const closed = old.goal.status.outcome === "superseded";
    if (!closed) {
      requireVersion(old, input.expectedResourceVersion);
      requireOpen(old);
    }
    const wanted = successor(old, { ...input, additions }, ws.system.now());
    if (closed && goals.has(goalID(wanted))) {
      const existing = await goals.read(goalID(wanted));
      requireSameSuccessor(existing, wanted, goals.words(goalID(wanted)));
      return existing;
    }
    await refuseCycle(goals, wanted);
    // The old goal closes once the new is staged, so the two are never open together, and only a rename is left.
    const confirm = async () => {
      const closing = { reason: input.reason, outcome: "superseded" } as const;
      const unchanged = { expectedResourceVersion: old.goal.metadata.resourceVersion };
      if (!closed) await change(goal, unchanged, (record, moment) => giveUp(record, closing, moment));
    };
    await goals.create([wanted], {
      scope: goals.address(id).startsWith(WORKSPACE_ROOT) ? "workspace" : "project",
      confirm,
    });
    return wanted;
  });
}
