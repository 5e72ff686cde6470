import { contract } from "../../../gen/commands/validate.ts";
import { validateGoals } from "../../backlog/validate.ts";
import { plural } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Check every file of one goal, or of all goals",
  details:
    "With --against, every goal committed at the merge base must still exist, with its ledger, closed attempts and "
    + "criteria history intact. Workspace goals are not in git, so it cannot cover them.",
  input: contract,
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
