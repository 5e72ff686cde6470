// Commands that keep a goal's record and its claim current while work goes on.
import * as inputs from "../../../gen/commands.ts";
import { abandonGoal, addNote, pauseGoal, unpauseGoal } from "../../backlog/lifecycle.ts";
import { editGoal } from "../../backlog/links.ts";
import { onGoal } from "../../backlog/select.ts";
import { referenceTo } from "../../record/format/record.ts";
import { listSome } from "../../system/text.ts";
import { confirmation, defineCommand } from "./command.ts";

export const startCommand = defineCommand({
  summary: "Claim a goal, or the best ready one, and print its brief",
  details:
    "Every worktree sees the claim. It lapses after four hours without a note, a check or another write.",
  input: inputs.start,
  outputs: ["outputs/started-goal"],
  argument: "goal",
  effect: "write",
  examples: ["", "fix-the-parser --as reviewer --session-id desk"],
  run: async (input, context) => (await import("../../agents/start.ts")).startGoal(context, input),
  document: ({ brief }) => brief,
});

export const unclaimCommand = defineCommand({
  summary: "Give a claimed goal back",
  input: inputs.unclaim,
  outputs: ["outputs/released-claim"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser"],
  run: (input, context) =>
    onGoal(context, input, async (goal) => (await import("../../agents/start.ts")).unclaimGoal(goal, input)),
  text: ({ goalID, wasClaimedBy }) =>
    wasClaimedBy ? `Freed ${goalID}, which ${wasClaimedBy} held` : `${goalID} is free`,
});

export const attachCommand = defineCommand({
  summary: "Point an agent session at a goal",
  details:
    "The goal itself is not changed. The session's hooks then bring back its brief, and hold it to the work.",
  input: inputs.attach,
  outputs: ["records/goal-session-binding"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --session-id desk"],
  run: (input, context) =>
    onGoal(
      context,
      input,
      async (goal) => (await import("../../backlog/sessions.ts")).attachSession(goal, input),
    ),
  text: ({ metadata, status }) => `Attached the session ${metadata.name} to ${status.goalID}`,
});

export const noteCommand = defineCommand({
  summary: "Append a note of progress; nothing is overwritten",
  input: inputs.note,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: [`--message "The lexer drops tabs" --next-action "Fix scanToken"`],
  run: async (input, context) => referenceTo(await onGoal(context, input, (goal) => addNote(goal, input))),
  text: confirmation("Noted on"),
});

export const pauseCommand = defineCommand({
  summary: "Stop work, keeping the reason and the next action",
  input: inputs.pause,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: [`--as blocked --reason "No API key" --until "Ops sends one"`],
  run: async (input, context) => referenceTo(await onGoal(context, input, (goal) => pauseGoal(goal, input))),
  text: (reference, _screen, { as }) => confirmation(`Now ${as}:`)(reference),
});

export const unpauseCommand = defineCommand({
  summary: "Make a paused, waiting or blocked goal active again",
  input: inputs.unpause,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser"],
  run: async (input, context) =>
    referenceTo(await onGoal(context, input, (goal) => unpauseGoal(goal, input))),
  text: confirmation("Now active:"),
});

export const editCommand = defineCommand({
  summary: "Change a goal's links, priority, labels or assignee",
  details:
    "What is not named stays as it is. A prefix names a goal. To correct an item, use `goal supersede`.",
  input: inputs.edit,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  csv: ["dependsOn", "removeDependsOn"],
  effect: "write",
  examples: [
    "ship-v2 --depends-on fix-the-parser --priority 1",
    "ship-v2 --label backend --remove-label draft",
  ],
  run: async (input, context) => referenceTo(await onGoal(context, input, (goal) => editGoal(goal, input))),
  text: confirmation("Edited"),
});

export const abandonCommand = defineCommand({
  summary: "Close a goal for good without achieving it",
  input: inputs.abandon,
  outputs: ["outputs/abandonment"],
  argument: "goal",
  effect: "write",
  examples: [`fix-the-parser --reason "We are replacing the parser"`],
  run: (input, context) => onGoal(context, input, (goal) => abandonGoal(goal, input)),
  text: (output) =>
    confirmation("Abandoned")(output)
    + (output.openParts ? `\nThese parts are still open: ${listSome(output.openParts)}` : ""),
});
