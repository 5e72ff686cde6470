// Having a planner divide a goal into parts. Its answer is a plan, and is imported like one.
import type { ImportReport } from "../../../gen/types.ts";
import { GoalError, THE_GOAL } from "../../model/base/errors.ts";
import { plural } from "../../model/base/text.ts";
import { changesFor, sourceName } from "../../model/import/changes.ts";
import { partsFrom } from "../../model/import/plan.ts";
import type { Source } from "../../model/import/task.ts";
import { lastJson } from "../../model/loop/answers.ts";
import { OWNER_ROOT_KEY } from "../../model/record/record.ts";
import { requireOpen, requireVersion } from "../../model/transitions/guards.ts";
import type { GoalStore } from "../../stores/store.ts";
import { splitPrompt } from "../../views/split-prompt.ts";
import type { GoalHandle } from "../context.ts";
import { ask } from "../run/ask.ts";
import type { CallOptions } from "../run/caller.ts";
import { Supervisor } from "../run/supervisor.ts";
import { applyChanges } from "./apply.ts";
import { refuseProblems } from "./problems.ts";

const CHOICE = { includeDone: false };

export async function splitGoal(
  goal: GoalHandle,
  options: CallOptions & { replan: boolean; expectedResourceVersion?: string },
): Promise<ImportReport> {
  const record = await goal.goals.read(goal.id);
  requireVersion(record, options.expectedResourceVersion);
  requireOpen(record);
  const { metadata, spec: { scope } } = record.goal;
  const parts = (await goal.goals.list()).goals.filter(({ parent }) => parent === goal.id);
  if (parts.length > 0 && !options.replan) {
    throw new GoalError(
      "already-exists",
      `"${goal.id}" has ${plural(parts.length, "part")} already`,
      `See them with \`goal show ${THE_GOAL}\`, or add to them with --replan`,
    );
  }

  async function changesOf(source: Source, goals: GoalStore) {
    // Hide the import marks, so that the plan can add goals but never update existing ones.
    const backlog = (await goals.list()).goals.map((it) => ({ ...it, imported: undefined }));
    const changes = changesFor(source, CHOICE, backlog);
    await refuseProblems(changes, scope);
    return changes;
  }

  const asked = await ask(goal, options, new Supervisor(goal.ws, options), {
    phase: "plan",
    prompt: (rejection) => splitPrompt(record, parts, rejection),
    async read(answer) {
      const source = partsFrom(lastJson(answer, /\bgoals\b/), record.goal);
      await changesOf(source, goal.goals);
      return source;
    },
  });
  if ("stall" in asked) {
    throw new GoalError(
      "run-stalled",
      asked.stall.message,
      "No part was created. Correct the cause, and run it again",
    );
  }
  const place = {
    source: sourceName(asked.answer, CHOICE),
    scope,
    ownerRoot: metadata.annotations![OWNER_ROOT_KEY],
  };
  return goal.goals.exclusively(async (goals) => {
    requireOpen(await goals.read(goal.id));
    return applyChanges({ ...goal, goals }, await changesOf(asked.answer, goals), place, false);
  });
}
