import { contract } from "../../../gen/commands/finish.ts";
import { onGoal } from "../../backlog/select.ts";
import { finishGoal } from "../../gate/finish.ts";
import { achievementText, shortened } from "../../review/views/ledger.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Achieve the goal, if its checks pass and the work is what made them",
  details:
    "It refuses if the checks pass without the work, if the starting tests no longer pass, or if fewer ran. "
    + "Required criteria in prose need --pass and --evidence, and are recorded as asserted.",
  input: contract,
  outputs: ["outputs/achievement"],
  argument: "goal",
  csv: ["pass", "evidence"],
  effect: "exec",
  examples: ["", "--pass criterion-001 --evidence review.md", `--despite "The old test expected the bug"`],
  run: (input, context) => onGoal(context, input, (goal) => finishGoal(goal, input)),
  text: (achievement, screen) => achievementText(screen, achievement),
  shorten: shortened,
});
