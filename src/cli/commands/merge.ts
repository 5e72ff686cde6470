import { contract } from "../../../gen/commands/merge.ts";
import type { MergeInput, Settlement } from "../../../gen/types.ts";
import { settleGoals } from "../../backlog/merge.ts";
import { CYCLE_HINT, describeCycle } from "../../backlog/states/graph.ts";
import { GoalError } from "../../system/errors.ts";
import { clip, oneLine, sortedSet } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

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

export default defineCommand({
  summary: "Settle the goals that git has left in conflict",
  details:
    "After a merge, rebase, squash, cherry-pick, revert or stash, it joins both sides' items, notes, evidence and links, and stages the result. "
    + "Where the sides disagree it exits 1 and says how. It also reports links that now form a cycle.",
  input: contract,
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
