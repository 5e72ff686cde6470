// Commands that check records, and mend them.
import * as inputs from "../../../gen/commands.ts";
import type { MergeInput, PublicationState, Settlement } from "../../../gen/types.ts";
import { settleGoals } from "../../backlog/merge.ts";
import { promoteGoal } from "../../backlog/promote.ts";
import { diagnoseGoal, recoverGoals, validateGoals } from "../../backlog/recover.ts";
import { CYCLE_HINT, describeCycle } from "../../backlog/states/graph.ts";
import { referenceTo } from "../../record/format/record.ts";
import { GoalError } from "../../system/errors.ts";
import { clip, listSome, oneLine, plural, sortedSet } from "../../system/text.ts";
import { confirmation, defineCommand } from "./command.ts";

export const validateCommand = defineCommand({
  summary: "Check every file of one goal, or of all goals",
  details:
    "With --against, every goal committed at the merge base must still exist, with its ledger, closed attempts and "
    + "criteria history intact. Workspace goals are not in git, so it cannot cover them.",
  input: inputs.validate,
  outputs: ["outputs/goal-validation"],
  argument: "goal",
  effect: "read",
  examples: ["", "--against origin/main"],
  run: (input, context) => validateGoals(context, input),
  text: ({ count, against, compared }) =>
    `${plural(count, "goal is", "goals are")} valid${
      against ? `; ${compared} compared with ${against}` : ""
    }`,
});

const ADVICE: Record<PublicationState, string> = {
  stable: "Nothing needs doing.",
  "committed-projection-stale": "The record is sound. `goal render` writes its README again.",
  "discardable-intent": "A write never began. `goal recover` discards it.",
  "staged-intent": "A write was ready to begin. `goal recover` carries it out.",
  "partial-intent": "A write stopped part of the way. `goal recover` finishes it.",
  conflict: "Files were changed during an unfinished write. Restore them, then run `goal recover`.",
};

export const doctorCommand = defineCommand({
  summary: "Say how a goal's last write ended, changing nothing",
  input: inputs.doctor,
  outputs: ["outputs/diagnosis"],
  argument: "goal",
  effect: "read",
  leavesAllAsItIs: true,
  examples: ["fix-the-parser"],
  run: (input, context) => diagnoseGoal(context, input),
  text: ({ goalID, publicationState, message }, screen) =>
    [`${goalID}: ${screen.paint("bold", publicationState)}`, message, ADVICE[publicationState]].filter(
      Boolean,
    )
      .map((line) => screen.wrap(line!)).join("\n"),
});

export const recoverCommand = defineCommand({
  summary: "Make a damaged goal usable again",
  details:
    "It settles a write that was cut short, and restores what a formatter, a rename or git has changed, from the home's copies and from git. "
    + "What it cannot place is set aside, and nothing is deleted. With no goal named, it recovers every damaged one.",
  input: inputs.recover,
  outputs: ["outputs/recovery"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser"],
  run: (input, context) => recoverGoals(context, input),
  text: (
    { goalID, operationID, discarded, resourceVersion, restored, setAside, asideFolder, gone, others },
    screen,
  ) =>
    [
      `Recovered ${goalID} (resource version ${resourceVersion})`,
      operationID && `${discarded ? "Discarded" : "Finished"} the pending write`,
      restored?.length && `Restored ${listSome(restored)}`,
      setAside?.length && `Set aside in ${asideFolder}: ${listSome(setAside)}`,
      gone?.length && `Gone for good: ${listSome(gone)}`,
      others && `Also recovered ${listSome(others)}`,
    ].flatMap((line) => line ? [screen.wrap(line)] : []).join("\n"),
});

function settledLine(
  { goalID, outcome, reopened, conflicts }: Settlement["settled"][number],
  { ours }: MergeInput,
): string {
  const fields = sortedSet(conflicts.map(({ field }) => field));
  const chosen = fields.length > 0 ? `, with ${ours ? "our" : "their"} ${fields.join(" and ")}` : "";
  const state = reopened
    ? `open again. When it is done, run \`goal finish ${goalID}\``
    : outcome;
  return `Merged and staged ${goalID}${chosen}: it is ${state}`;
}

function unsettledFailure({ unsettled }: Settlement): GoalError | undefined {
  if (unsettled.length === 0) return undefined;
  const clipped = (text: string) => clip(oneLine(text), 200);
  const lines = unsettled.flatMap(({ goalID, message, conflicts }) => [
    `Cannot merge "${goalID}". ${message}`,
    ...conflicts.flatMap((
      { field, ours, theirs },
    ) => [`  our ${field}: ${clipped(ours)}`, `  their ${field}: ${clipped(theirs)}`]),
  ]);
  const id = unsettled.find(({ conflicts }) => conflicts.length > 0)?.goalID;
  return new GoalError(
    "merge-conflict",
    lines.join("\n"),
    id
      ? `Choose with \`goal merge ${id} --ours\` or \`goal merge ${id} --theirs\`. All else of both sides is kept`
      : "Correct that, and run `goal merge` again",
  );
}

export const mergeCommand = defineCommand({
  summary: "Settle the goals that git has left in conflict",
  details:
    "After a merge, rebase, squash, cherry-pick, revert or stash, it joins both sides' items, notes, evidence and links, and stages the result. "
    + "Where the sides disagree it exits 1 and says how. It also reports links that now form a cycle.",
  input: inputs.merge,
  outputs: ["outputs/settlement"],
  argument: "goal",
  effect: "write",
  examples: ["", "fix-the-parser --theirs"],
  run({ goal, ours, theirs }: MergeInput, context) {
    if (ours && theirs) throw new GoalError("usage", "--ours cannot go with --theirs", "Give only one");
    return settleGoals(context, { only: goal, choose: ours ? "ours" : theirs ? "theirs" : undefined });
  },
  text: ({ settled, unsettled }: Settlement, _, input) =>
    settled.length + unsettled.length === 0
      ? "No goal is in conflict."
      : settled.map((goal) => settledLine(goal, input)).join("\n") || "Nothing was merged.",
  failure: (settlement) =>
    unsettledFailure(settlement)
      ?? (settlement.cycles.length > 0
        ? new GoalError("cycle", settlement.cycles.map(describeCycle).join("\n"), CYCLE_HINT)
        : undefined),
});

export const promoteCommand = defineCommand({
  summary: "Copy a paused workspace goal into the project, to commit",
  details:
    "It refuses credentials and local paths, naming file and line. The source is left as it is, hidden by its copy.",
  input: inputs.promote,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --expected-resource-version 7"],
  run: async (input, context) => referenceTo(await promoteGoal(context, input)),
  text: confirmation("Promoted"),
});
