import { contract } from "../../gen/commands/init.ts";
import { LIMITS } from "../model/base/limits.ts";
import { nonBlank } from "../model/base/validate.ts";
import { withInitialItems, withLedgerCriterion } from "../model/gate/items.ts";
import { generatedID, newRecord, numberedCriteria } from "../model/transitions/create.ts";
import { destination } from "../stores/folder/roots.ts";
import { defineCommand } from "./command.ts";
import { createGoal } from "./shared/create.ts";
import { textOrFile, warnOfLeaks } from "./shared/inputs.ts";
import { referenceTo } from "./shared/reference.ts";

export default defineCommand({
  summary: "Create a goal, with the checks that will prove it",
  details:
    "Each --item pairs with the --verify in the same position. Items can be added later, but never changed.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  effect: "write",
  examples: [
    `--title "Fix the parser" --item "Tests pass" --verify "npm test"`,
    `--title "Add export" --objective "Users can export CSV" --protect tests`,
  ],
  async run(input, ws) {
    const { root, ownerRoot } = destination(ws, input);
    const given = textOrFile(
      ws,
      "objective",
      { text: input.objective, file: input.objectiveFile },
      LIMITS.markdownBytes,
    );
    const objective = given === undefined ? undefined : nonBlank(given, "The objective");
    await warnOfLeaks(ws, "The objective", objective, { quick: true });
    const hasItems = input.item.length + input.verify.length + input.protect.length > 0;
    const additions = hasItems
      ? await (await import("../app/additions.ts")).gatherAdditions(ws, input)
      : { drafts: [] };
    const criteria = numberedCriteria(input.criterion.map((statement) => nonBlank(statement, "--criterion")));
    const record = withInitialItems(
      newRecord({
        id: input.goalId ?? generatedID(input.title, ws.system.randomHex(8)),
        title: nonBlank(input.title, "--title"),
        scope: input.scope,
        retention: input.retention,
        ownerRoot,
        criteria: objective || hasItems ? withLedgerCriterion(criteria) : criteria,
        spec: { objective },
      }, ws.system.now()),
      additions,
    );
    await createGoal(ws, root, record);
    return referenceTo(record);
  },
  text: ({ goalID }, screen, { item }) =>
    `Created ${goalID}\n` + screen.paint(
      "dim",
      item.length > 0
        ? "Do the work, then run `goal finish`."
        : "Say what done means with `goal ledger add --item TEXT --verify COMMAND`.",
    ),
});
