// Commands that set what a goal must achieve, and correct it.
import * as inputs from "../../../gen/commands.ts";
import { onGoal } from "../../backlog/select.ts";
import { addItems } from "../../gate/terms/additions.ts";
import { createGoal } from "../../gate/terms/create.ts";
import { importBacklog } from "../../gate/terms/import.ts";
import { reopenGoal, supersedeGoal } from "../../gate/terms/supersede.ts";
import { referenceTo } from "../../record/format/record.ts";
import { hasProjectChecks } from "../../record/settings.ts";
import { droppedText, itemLines } from "../../review/views/ledger.ts";
import { importText } from "../../review/views/list.ts";
import { plural } from "../../system/text.ts";
import { defineCommand } from "./command.ts";

export const initCommand = defineCommand({
  summary: "Create a goal, with the checks that will prove it",
  details:
    "With checks in `goal.config.yaml`, a title is enough. Each --item pairs with the --verify in the same position. Items can be added later, but never changed.",
  input: inputs.init,
  outputs: ["outputs/goal-reference"],
  csv: ["dependsOn"],
  effect: "write",
  examples: [
    `--title "Tidy the docs" --type chore`,
    `--title "Fix the parser" --item "Tests pass" --verify "npm test"`,
    `--title "Add export" --objective "Users can export CSV" --protect tests`,
    `--title "Ship it" --depends-on add-export --approval "The demo looks right"`,
  ],
  run: async (input, context) => referenceTo(await createGoal(context, input)),
  text: async ({ goalID }, screen, { item }, ws) =>
    `Created ${goalID}\n` + screen.paint(
      "dim",
      item.length > 0 || await hasProjectChecks(ws)
        ? "Do the work, then run `goal finish`."
        : "Say what done means with `goal ledger add --item TEXT --verify COMMAND`.",
    ),
});

export const importCommand = defineCommand({
  summary: "Create goals from a plan, or from another tracker's backlog",
  details:
    "It reads our own plan (`goal schema plan-file`), a Markdown checklist, beads, Backlog.md, Task Master, OpenSpec, Spec Kit and the output of "
    + "`gh issue list --json`. Repeat it to follow the source: it adds what is new, and updates what no work has touched.",
  input: inputs.import,
  outputs: ["outputs/import-report"],
  argument: "path",
  effect: "write",
  examples: ["plan.yaml --scope project", ".beads --dry-run"],
  run: (input, context) => importBacklog(context, input),
  text: importText,
});

export const ledgerAddCommand = defineCommand({
  summary: "Append items to the ledger",
  details:
    "All or nothing. It checks each command's shell syntax and runs none. An item that is already there is skipped.",
  input: inputs.ledgerAdd,
  outputs: ["outputs/ledger-addition"],
  argument: "goal",
  effect: "write",
  examples: [`--item "Lint is clean" --verify "npm run lint"`, "--protect tests", "--file items.yaml"],
  run: (input, context) => onGoal(context, input, (goal) => addItems(goal, input)),
  text: ({ goalID, added, total }, screen) =>
    [
      `Added ${plural(added.length, "item")} to ${goalID}, which has ${total}`,
      ...added.flatMap((item) => itemLines(screen, item, "+")),
    ].join("\n"),
});

const CAVEAT = "\nOnce it is achieved, this is a caveat until a person runs `goal approve`.";

export const supersedeCommand = defineCommand({
  summary: "Correct a goal's terms, in plain sight",
  details:
    "It closes the goal and creates a successor, which keeps the other terms, the tags, the notes and the failures seen. "
    + "Dependents, parts, sessions and the claim move to it. What is dropped becomes a caveat. Safe to repeat after a crash.",
  input: inputs.supersede,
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

export const reopenCommand = defineCommand({
  summary: "Take a closed goal up again, as a successor with the same terms",
  details: "Its dependents and parts move to the successor. The closed goal keeps its record.",
  input: inputs.reopen,
  outputs: ["outputs/succession"],
  argument: "goal",
  effect: "write",
  examples: ["fix-the-parser --reason \"The tab fix was reverted\""],
  run: (input, context) => onGoal(context, input, (goal) => reopenGoal(goal, input)),
  text: ({ goalID, supersedes }) => `Reopened ${supersedes} as ${goalID}`,
});
