import { contract } from "../../gen/commands/supersede.ts";
import type { Succession } from "../../gen/types.ts";
import { onGoal } from "../app/select.ts";
import { supersedeGoal } from "../app/supersede.ts";
import { referenceTo } from "../model/record/record.ts";
import { droppedText } from "../views/terminal/ledger.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Replace a goal whose items are wrong, in plain sight",
  details:
    "The old goal can never be achieved, and its dependents stay blocked. The successor keeps the objective, "
    + "criteria, prerequisites and other items, and always shows what was dropped and why. Safe to repeat after a crash.",
  input: contract,
  outputs: ["outputs/succession"],
  argument: "goal",
  csv: ["drop"],
  effect: "write",
  examples: [`fix-the-parser --reason "The check had a typo" --drop 08c5c01b`],
  run: async (input, context): Promise<Succession> => {
    const created = await onGoal(context, input, (goal) => supersedeGoal(goal, input));
    const { goalRef, reason, dropped } = created.goal.spec.lineage!.at(-1)!;
    return { ...referenceTo(created), supersedes: goalRef.name, reason, dropped };
  },
  text: ({ goalID, supersedes, reason, dropped }, screen) =>
    `Created ${goalID}\n${droppedText(screen, [{ goalRef: { name: supersedes }, reason, dropped }])}`,
});
