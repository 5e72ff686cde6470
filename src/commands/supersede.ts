import path from "path-browserify";
import { contract } from "../../gen/commands/supersede.ts";
import type { Succession } from "../../gen/types.ts";
import { gatherAdditions } from "../app/additions.ts";
import { GoalError } from "../model/base/errors.ts";
import { successor, successorID } from "../model/gate/succession.ts";
import { goalID, type GoalRecord } from "../model/record/record.ts";
import { requireOpen, requireVersion } from "../model/transitions/guards.ts";
import { giveUp } from "../model/transitions/lifecycle.ts";
import { Folder } from "../stores/codec/folder.ts";
import { loadRecord, readGoal } from "../stores/codec/load.ts";
import {
  alreadyExists,
  creationOf,
  isOccupied,
  publishNew,
  rootOf,
  withNewGoalLocks,
} from "../stores/folder/create.ts";
import { refuseCycle } from "../stores/folder/links.ts";
import { goalWords } from "../stores/folder/roots.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { commit } from "../stores/folder/update.ts";
import type { Workspace } from "../system/workspace.ts";
import { droppedText } from "../views/terminal/ledger.ts";
import { defineCommand } from "./command.ts";
import { warnOfLeaks } from "./shared/inputs.ts";
import { referenceTo } from "./shared/reference.ts";

/** A repeat succeeds only if it asks for nothing that the successor lacks. */
function existingSuccessor(ws: Workspace, dir: string, wanted: GoalRecord): GoalRecord {
  const existing = loadRecord(new Folder(ws, dir));
  const story = ({ goal }: GoalRecord) =>
    JSON.stringify(
      goal.spec.lineage?.map((
        { goalRef, reason, dropped },
      ) => [goalRef.name, reason, dropped.map(({ id }) => id)]),
    );
  const items = new Set(existing.goal.spec.ledger?.map(({ id }) => id));
  if (story(existing) !== story(wanted) || !wanted.goal.spec.ledger!.every(({ id }) => items.has(id))) {
    const { code, message } = alreadyExists(
      ws,
      dir,
      "already succeeds this goal, with another reason or other items",
    );
    throw new GoalError(code, message, `Go on from there: \`goal show ${goalWords(ws, dir)}\``);
  }
  ws.disk.sync(path.dirname(dir));
  return existing;
}

/** The old goal closes once the new is staged, so the two are never open together, and only a rename is left. */
function replace(folder: Folder, open: GoalRecord | undefined, next: GoalRecord, reason: string): void {
  let closed = !open;
  const confirm = (): void => {
    if (open) {
      commit(folder, open, (record, moment) => giveUp(record, { reason, outcome: "superseded" }, moment));
    }
    closed = true;
  };
  const repeat = `repeat this command to make sure of "${goalID(next)}"`;
  try {
    publishNew(folder.ws, path.dirname(folder.dir), { ...creationOf(next), confirm });
  } catch (error) {
    const { code, message, hint } = folder.ws.failure(error);
    if (closed) {
      throw new GoalError(
        code,
        `${folder.label("")} is superseded. ${message}`,
        `Fix the cause, then ${repeat}`,
      );
    }
    throw new GoalError(code, message, code === "publication-incomplete" ? `${hint}, and ${repeat}` : hint);
  }
}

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
    await warnOfLeaks(ws, "--reason", input.reason, { quick: true });
    if (ws.system.env("GOAL_PHASE") && ws.parentGoalDir() === dir) {
      throw new GoalError(
        "run-in-progress",
        "An agent may not supersede the goal that it is working on",
        "Say what is wrong with `goal pause --as blocked --reason TEXT`, and leave the decision to a person",
      );
    }
    const root = rootOf(ws, dir);
    const seen = await readGoal(ws, dir);
    const target = `${root}/${successorID(seen)}`;
    const additions = await gatherAdditions(ws, input, { hasBaseline: !!seen.goal.status.baselineTree });
    const created = await withNewGoalLocks(ws, target, dir, async () => {
      const folder = new Folder(ws, dir);
      const old = loadRecord(folder);
      const closed = old.goal.status.outcome === "superseded";
      if (!closed) {
        requireVersion(old, input.expectedResourceVersion);
        requireOpen(old);
      }
      const wanted = successor(old, { ...input, additions }, ws.system.now());
      if (closed && isOccupied(ws, target)) return existingSuccessor(ws, target, wanted);
      await refuseCycle(ws, root, wanted);
      replace(folder, closed ? undefined : old, wanted, input.reason);
      return wanted;
    });
    const { goalRef, reason, dropped } = created.goal.spec.lineage!.at(-1)!;
    return { ...referenceTo(created), supersedes: goalRef.name, reason, dropped };
  },
  text: ({ goalID, supersedes, reason, dropped }, screen) =>
    `Created ${goalID}\n${droppedText(screen, [{ goalRef: { name: supersedes }, reason, dropped }])}`,
});
