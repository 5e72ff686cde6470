// Having a planner divide a goal into parts. Its answer is a plan, and is imported like one.
import type { ImportReport } from "../../gen/types.ts";
import { changesFor, sourceName } from "../backlog/tasks/changes.ts";
import { partsFrom } from "../backlog/tasks/plan.ts";
import type { Source } from "../backlog/tasks/task.ts";
import { applyChanges, refuseProblems } from "../gate/terms/import.ts";
import type { GoalHandle } from "../record/context.ts";
import { objectiveOf } from "../record/format/continuation.ts";
import { type GoalRecord, OWNER_ROOT_KEY } from "../record/format/record.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import type { GoalStore } from "../record/stores/store.ts";
import { requireOpen, requireVersion } from "../record/transitions/guards.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { section } from "../system/formats/markdown.ts";
import { fenced, oneLine, plural } from "../system/text.ts";
import { lastJson } from "./loop/answers.ts";
import { criteriaSection } from "./loop/prompts.ts";
import { ask, type CallOptions } from "./run/caller.ts";
import { Supervisor } from "./run/supervisor.ts";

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

const EXAMPLE = {
  goals: [
    { id: "csv-writer", title: "...", objective: "...", items: [{ item: "...", verify: "..." }] },
    { id: "export-button", title: "...", objective: "...", dependsOn: ["csv-writer"] },
  ],
};

/** What `goal plan --split` asks a planner. */
function splitPrompt(
  record: GoalRecord,
  parts: readonly GoalSummary[],
  rejection: string | undefined,
): string {
  return [
    `Divide this goal into parts. Read the project, but change nothing in it.\n\n# ${
      oneLine(record.goal.spec.title)
    }\n`,
    section("Objective", [objectiveOf(record)]),
    criteriaSection(record),
    section(
      "Parts that it has already, which stay",
      parts.map(({ id, title }) => `- ${id}: ${oneLine(title)}`),
    ),
    section("Your answer", [
      `Print one JSON object with the new parts, in this form:\n\n${fenced(JSON.stringify(EXAMPLE), "json")}`,
      "- Together the parts must cover the whole objective and every criterion.",
      "- Each part goes to an agent that sees only that part, so its `objective` must stand alone.",
      "- An `id` is lower-case letters, digits and hyphens, and must differ from that of every other goal in the project.",
      "- Parts run side by side. Give `dependsOn` only where one needs the result of another.",
      "- An `item` is one thing that must become true. Its `verify` is a POSIX shell command, run from the project's root,",
      "  that fails now and exits 0 only when the work is real. It must not change the project's files or need a person.",
      "- Leave out `items` where the checks cannot be known yet. That part is then planned when its turn comes.",
    ]),
    section("Your last answer was refused", [rejection && fenced(rejection)]),
  ].join("");
}
