import type { InitInput, Scope } from "../../../gen/types.ts";
import { linkRule, withWholeIDs } from "../../backlog/links.ts";
import { markCreatedHere } from "../../backlog/select.ts";
import { edit } from "../../backlog/states/links.ts";
import { type Context, destination, limitedToRoot } from "../../record/context.ts";
import { asNew, goalID, type GoalRecord } from "../../record/format/record.ts";
import { textOrFile, warnOfLeaks } from "../../record/inputs.ts";
import { hasProjectChecks } from "../../record/settings.ts";
import { approvalsFor, generatedID, newRecord, numberedCriteria } from "../../record/transitions/create.ts";
import { withInitialItems, withLedgerCriterion } from "../../record/transitions/items.ts";
import { nonBlank } from "../../system/formats/validate.ts";
import { LIMITS } from "../../system/limits.ts";

/** A part is kept where its parent is, or it would be missing from the parent's audit. */
async function scopeOf(all: Context, { scope, parent, goalsRoot }: InitInput): Promise<Scope> {
  if (scope || !parent) return scope ?? "workspace";
  const context = limitedToRoot(all, goalsRoot);
  const links = await withWholeIDs(context, { parent, dependsOn: [] });
  return (await context.goals.list({ only: [links.parent] })).goals[0]?.scope ?? "workspace";
}

/** Creates the goal that `goal init` describes. */
export async function createGoal(context: Context, input: InitInput): Promise<GoalRecord> {
  const { ws } = context;
  const scope = await scopeOf(context, input);
  const to = destination(context, { ...input, scope });
  const { goals, place, ownerRoot } = to;
  const given = textOrFile(
    ws,
    "objective",
    { text: input.objective, file: input.objectiveFile },
    LIMITS.markdownBytes,
  );
  const objective = given === undefined ? undefined : nonBlank(given, "The objective");
  const hasItems = input.item.length + input.verify.length + input.protect.length > 0;
  const additions = hasItems ? await (await import("./additions.ts")).gatherAdditions(ws, input) : undefined;
  const hasStart = await hasProjectChecks(ws) || hasItems;
  const criteria = [
    ...numberedCriteria(input.criterion.map((statement) => nonBlank(statement, "--criterion"))),
    ...approvalsFor(input.approval.map((statement) => nonBlank(statement, "--approval"))),
  ];
  const unlinked = withInitialItems(
    newRecord({
      id: input.goalId ?? generatedID(input.title, ws.system.randomHex(8)),
      title: nonBlank(input.title, "--title"),
      scope,
      retention: input.retention,
      ownerRoot,
      criteria: objective || hasItems ? withLedgerCriterion(criteria) : criteria,
      spec: { type: input.type, objective },
    }, ws.system.now()),
    additions ?? { drafts: [] },
  );
  const record = await goals.exclusively(async (store) => {
    const links = await withWholeIDs(to, input);
    const linked = asNew(edit(unlinked, links));
    (await linkRule(store, links))(undefined, linked);
    await store.create([linked], { scope: place });
    return linked;
  });
  // Without a stored start, the gate finds it in git, so failing to store one must not look like a failed `init`.
  const warn = (error: unknown) =>
    ws.system.warn(`Cannot store where the goal starts: ${ws.failure(error).message}`);
  if (hasStart) {
    const { markStart } = await import("../work/start.ts");
    await markStart({ ...to, id: goalID(record) }, additions?.present).catch(warn);
  }
  markCreatedHere({ ...to, id: goalID(record) });
  await warnOfLeaks(ws, "The objective", objective);
  return record;
}
