import { contract } from "../../gen/commands/set-relationships.ts";
import { GoalError } from "../model/base/errors.ts";
import { setRelationships } from "../model/transitions/relationships.ts";
import { rootOf } from "../stores/folder/create.ts";
import { readNeighbours } from "../stores/folder/links.ts";
import { catalogAround } from "../stores/folder/roots.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { updateGoal } from "../stores/folder/update.ts";
import { holding, lockFolder, requireFolder } from "../system/locks.ts";
import { defineCommand } from "./command.ts";
import { confirmation, referenceTo } from "./shared/reference.ts";

export default defineCommand({
  summary: "Replace a goal's prerequisites, parent and predecessors",
  details:
    "Both lists are replaced, so leaving a flag out empties its list. The parent stays unless it is set or cleared.",
  input: contract,
  outputs: ["outputs/goal-reference"],
  argument: "goal",
  csv: ["dependsOn", "supersedes"],
  effect: "write",
  examples: ["ship-v2 --expected-resource-version 1 --depends-on fix-the-parser,add-export"],
  async run(input, ws) {
    if (input.parentGoal && input.clearParent) {
      throw new GoalError("usage", "--parent-goal cannot go with --clear-parent", "Give only one");
    }
    const dir = await selectGoal(ws, input);
    requireFolder(ws, dir);
    const root = rootOf(ws, dir);
    const targets = [...input.dependsOn, ...input.supersedes, ...input.parentGoal ? [input.parentGoal] : []];
    // With the roots locked, no other write can close a cycle behind our back.
    const locks = catalogAround(ws, root).sort().map((it) => () => lockFolder(ws, it, true));
    return holding(locks, async () => {
      const { goals, unreadable } = await readNeighbours(ws, root, targets);
      const record = await updateGoal(ws, dir, input, (current) => setRelationships(current, input, goals));
      for (const { goalID } of unreadable) {
        ws.system.warn(`"${goalID}" is broken, so cycles through it were not looked for`);
      }
      const known = new Set([...goals.map(({ id }) => id), ...unreadable.map(({ goalID }) => goalID)]);
      for (const name of targets) if (!known.has(name)) ws.system.warn(`There is no goal "${name}" yet`);
      return referenceTo(record, ".");
    });
  },
  text: confirmation("Linked"),
});
