import path from "path-browserify";
import { contract } from "../../gen/commands/supersede.ts";
import type { Succession } from "../../gen/types.ts";
import { GoalError } from "../domain/base/errors.ts";
import { successor, successorID } from "../domain/ledger/succession.ts";
import { requireVersion } from "../domain/transitions/guards.ts";
import { giveUp } from "../domain/transitions/lifecycle.ts";
import { gatherAdditions } from "../gate/additions.ts";
import { catalogAround, isRecord } from "../store/catalog/roots.ts";
import { selectGoal } from "../store/catalog/select.ts";
import { Folder } from "../store/files/folder.ts";
import { withWriteLocks } from "../store/files/write-locks.ts";
import { creationOf, publishNew, refuseTakenID } from "../store/record/create.ts";
import { loadRecord, readGoal } from "../store/record/load.ts";
import { commit } from "../store/record/update.ts";
import { droppedText } from "../views/terminal/ledger.ts";
import { defineCommand } from "./command.ts";
import { referenceTo } from "./shared/reference.ts";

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
  async run(input, ws): Promise<Succession> {
    const dir = await selectGoal(ws, input);
    if (ws.host.env("GOAL_PHASE") && ws.parentGoalDir() === dir) {
      throw new GoalError(
        "run-in-progress",
        "An agent may not supersede the goal that it is working on",
        "Say what is wrong with `goal pause --as blocked --reason TEXT`, and leave the decision to a person",
      );
    }
    const root = path.dirname(dir);
    const seen = await readGoal(ws, dir);
    const target = `${root}/${successorID(seen)}`;
    const additions = await gatherAdditions(ws, input, { hasBaseline: !!seen.goal.status.baselineTree });
    const scope = { roots: catalogAround(ws, root), goals: [dir], entries: [target] };
    await withWriteLocks(ws, scope, () => {
      const folder = new Folder(ws, dir);
      const old = loadRecord(folder);
      const closed = old.goal.status.outcome === "superseded";
      if (closed && isRecord(ws, target)) return ws.disk.sync(root);
      const creation = creationOf(successor(old, { ...input, additions }, ws.host.now()));
      refuseTakenID(ws, target);
      // The old goal closes first, so the two are never open together. A repeat then only has to create the new.
      if (!closed) {
        requireVersion(old, input.expectedResourceVersion);
        commit(folder, old, (record, moment) => giveUp(record, { ...input, outcome: "superseded" }, moment));
      }
      publishNew(ws, root, creation);
    });
    const created = await readGoal(ws, target);
    const { goalRef, reason, dropped } = created.goal.spec.lineage!.at(-1)!;
    return { ...referenceTo(created), supersedes: goalRef.name, reason, dropped };
  },
  text: ({ goalID, supersedes, reason, dropped }, screen) =>
    `Created ${goalID}\n${droppedText(screen, [{ goalRef: { name: supersedes }, reason, dropped }])}`,
});
