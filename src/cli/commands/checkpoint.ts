import { contract } from "../../../gen/commands/checkpoint.ts";
import { onGoal } from "../../backlog/select.ts";
import { writeCheckpoint } from "../../record/checkpoint.ts";
import { referenceTo } from "../../record/format/record.ts";
import { checkFlags } from "../../record/transitions/checkpoint-flags.ts";
import { confirmation, defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Write attempts, plans, reviews, criteria or state in detail",
  details:
    "The low-level write, for when note, pause and finish are not enough. It cannot achieve a goal that has a ledger.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  csv: ["evidence", "affectedCriteria", "regressionRefs"],
  effect: "write",
  examples: [
    `--expected-resource-version 3 --subject "commit 4f2a" --summary "Lexer fixed" --next-action "Run the suite"`,
    "--expected-resource-version 4 --close-attempt --review-file review.yaml",
  ],
  run: async (input, context) => {
    checkFlags(input);
    return referenceTo(await onGoal(context, input, (goal) => writeCheckpoint(goal, input)), ".");
  },
  text: confirmation("Updated"),
});
