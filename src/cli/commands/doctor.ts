import { contract } from "../../../gen/commands/doctor.ts";
import type { PublicationState } from "../../../gen/types.ts";
import { diagnoseGoal } from "../../backlog/recover.ts";
import { defineCommand } from "./command.ts";

const ADVICE: Record<PublicationState, string> = {
  stable: "Nothing needs doing.",
  "committed-projection-stale": "The record is sound. `goal render` writes its README again.",
  "discardable-intent": "A write never began. `goal recover` discards it.",
  "staged-intent": "A write was ready to begin. `goal recover` carries it out.",
  "partial-intent": "A write stopped part of the way. `goal recover` finishes it.",
  conflict: "Files were changed during an unfinished write. Restore them, then run `goal recover`.",
};

export default defineCommand({
  summary: "Say how a goal's last write ended, changing nothing",
  input: contract,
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
