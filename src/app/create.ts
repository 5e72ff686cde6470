import type { InitInput } from "../../gen/types.ts";
import { LIMITS } from "../model/base/limits.ts";
import { nonBlank } from "../model/base/validate.ts";
import { withInitialItems, withLedgerCriterion } from "../model/gate/items.ts";
import { goalID, type GoalRecord } from "../model/record/record.ts";
import { generatedID, newRecord, numberedCriteria } from "../model/transitions/create.ts";
import { markCreatedHere } from "../stores/home/claims.ts";
import type { Context } from "./context.ts";
import { textOrFile, warnOfLeaks } from "./inputs.ts";
import { destination } from "./places.ts";

/** Creates the goal that `goal init` describes. */
export async function createGoal(context: Context, input: InitInput): Promise<GoalRecord> {
  const { ws, home } = context;
  const { goals, place, ownerRoot } = destination(context, input);
  const given = textOrFile(
    ws,
    "objective",
    { text: input.objective, file: input.objectiveFile },
    LIMITS.markdownBytes,
  );
  const objective = given === undefined ? undefined : nonBlank(given, "The objective");
  const hasItems = input.item.length + input.verify.length + input.protect.length > 0;
  const additions = hasItems
    ? await (await import("./additions.ts")).gatherAdditions(ws, input)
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
  await goals.create([record], { scope: place });
  markCreatedHere(home, goals.key(goalID(record)));
  await warnOfLeaks(ws, "The objective", objective);
  return record;
}
