import { contract } from "../../../gen/commands/supersede.ts";
import { onGoal } from "../../backlog/select.ts";
import { supersedeGoal } from "../../gate/terms/supersede.ts";
import { droppedText } from "../../review/views/ledger.ts";
import { defineCommand } from "./command.ts";

const CAVEAT = "\nOnce it is achieved, this is a caveat until a person runs `goal approve`.";

export default defineCommand({
  summary: "Correct a goal's terms, in plain sight",
  details:
    "It closes the goal and creates a successor, which keeps the other terms, the tags, the notes and the failures seen. "
    + "Dependents, parts, sessions and the claim move to it. What is dropped becomes a caveat. Safe to repeat after a crash.",
  input: contract,
  outputs: ["outputs/succession"],
  argument: "goal",
  csv: ["drop"],
  effect: "write",
  examples: [`fix-the-parser --reason "The check had a typo" --drop 08c5c01b`],
  run: (input, context) => onGoal(context, input, (goal) => supersedeGoal(goal, input)),
  text: ({ goalID, supersedes, reason, dropped }, screen) =>
    `Created ${goalID}\n${droppedText(screen, [{ goalRef: { name: supersedes }, reason, dropped }])}${
      dropped.length > 0 ? CAVEAT : ""
    }`,
});
