// `verify --all`: do the achieved goals still hold on this tree?
import type { Recheck, VerifyInput } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import { clip, listSome, oneLine, plural } from "../../model/base/text.ts";
import { roundFailure, withExcerpts } from "../../model/gate/obstacles.ts";
import { readRegressions, writeRegressions } from "../../stores/home/rechecks.ts";
import type { Context } from "../context.ts";
import { limitedToRoot } from "../places.ts";
import { warnOfBroken } from "../reading/listing.ts";
import { checkGoals } from "./verify.ts";

export async function recheck(all: Context, input: VerifyInput): Promise<Recheck> {
  if (input.goal || input.goalDir || input.item.length > 0 || input.expectedResourceVersion) {
    throw new GoalError("usage", "--all cannot go with one goal's name, items or version", "Give only one");
  }
  const context = limitedToRoot(all, input.goalsRoot);
  const { ws, home, goals: store } = context;
  const { goals, broken } = await store.list({ checked: true });
  warnOfBroken(context, broken);
  const records = [];
  // Skip reopened goals, since their successors now own those checks.
  for (const { id } of goals.filter(({ outcome, items, successor }) =>
    outcome === "achieved" && items && !successor
  )) {
    records.push(await store.read(id, { texts: "none" }));
  }
  const rounds = await checkGoals(context, records, input);
  const changedPaths = [...rounds.values()][0]?.changedPaths ?? [];
  const regressed = [...rounds].map(([goalID, { checks }]) => ({
    goalID,
    items: checks.filter(({ result }) => result !== "pass"),
  }))
    .filter(({ items }) => items.length > 0);

  if (!input.noRecord && changedPaths.length === 0) {
    const rechecked = new Set([...rounds.keys()].map((id) => store.key(id)));
    writeRegressions(home, [
      ...readRegressions(home).filter(({ key }) => !rechecked.has(key)),
      ...regressed.map(({ goalID, items }) => (
        {
          key: store.key(goalID),
          at: ws.system.now(),
          cause: listSome(items.map(({ item }) => `"${clip(oneLine(item), 80)}"`), 3),
        }
      )),
    ]);
  }
  // Goals that share a command share its output, which is given once.
  const excerpts = withExcerpts(regressed.flatMap(({ items }) => items));
  return {
    passed: regressed.length + changedPaths.length === 0,
    checked: records.length,
    commands: new Set([...rounds.values()].flatMap(({ checks }) => checks.map(({ verify }) => verify))).size,
    regressed: regressed.map(({ goalID, items }) => ({ goalID, items: excerpts.splice(0, items.length) })),
    changedPaths: changedPaths.length > 0 ? changedPaths : undefined,
  };
}

export function recheckFailure({ regressed, changedPaths }: Recheck): GoalError | undefined {
  if (changedPaths) return roundFailure({ checks: [], changedPaths });
  if (regressed.length === 0) return undefined;
  return new GoalError(
    "checks-failed",
    `${plural(regressed.length, "achieved goal has", "achieved goals have")} regressed: ${
      listSome(regressed.map(({ goalID }) => goalID))
    }`,
    `Mend the code and recheck, or take the goal up again with \`goal reopen ${
      regressed[0].goalID
    } --reason TEXT\``,
  );
}
