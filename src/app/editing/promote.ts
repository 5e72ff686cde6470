import path from "path-browserify";
import type { PromoteInput } from "../../../gen/types.ts";
import { describeLeaks } from "../../exec/leaks.ts";
import { refuseAll } from "../../model/base/errors.ts";
import {
  ATTEMPTS,
  CRITERIA_FILE,
  GOAL_FILE,
  README_FILE,
  SNAPSHOTS,
  STAGE,
  WITNESS_FILE,
  WORKSPACE_ROOT,
} from "../../model/record/layout.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { requireVersion } from "../../model/transitions/guards.ts";
import { isSamePromotion, promote, requirePromotable } from "../../model/transitions/promotion.ts";
import { Folder } from "../../stores/codec/folder.ts";
import { alreadyExists } from "../../stores/store.ts";
import { ignoredLinks } from "../../worktree/ignored-links.ts";
import { type Context, type GoalHandle, withGoalInHints } from "../context.ts";
import { destination, existingAt, goalAt, isPresent, refuseOverlap } from "../places.ts";
import { selectGoal } from "../select.ts";
import { refuseCycle } from "./links.ts";

async function requirePortable(
  { ws, goals, id }: GoalHandle,
  files: ReadonlyMap<string, string>,
): Promise<void> {
  const address = goals.address(id);
  const known = [GOAL_FILE, CRITERIA_FILE, WITNESS_FILE, README_FILE, SNAPSHOTS, ATTEMPTS, STAGE];
  refuseAll(
    "not-portable",
    [...new Folder(ws, goals.folder(id)).list("").keys()].filter((name) => !known.includes(name))
      .map((name) => `${address}/${name}: is not part of the record`),
    "Move it away, or import it with `goal checkpoint --evidence`",
  );
  const leaks: string[][] = [];
  for (const [file, text] of files) leaks.push(await describeLeaks(`${address}/${file}`, text, ws.root));
  refuseAll(
    "not-portable",
    leaks.flat(),
    "Stored files are immutable. Start a project goal with `goal init --scope project`, and import cleaned evidence",
  );
  const markdown = [...files].filter(([file]) => file.endsWith(".md")).map(([file, text]) => ({
    name: `${address}/${file}`,
    text,
  }));
  for (const warning of await ignoredLinks(ws.root, markdown)) ws.system.warn(warning);
}

/** A promoted copy hides its workspace goal, but a repeated `promote` must still find the workspace goal. */
async function sourceOf(context: Context, input: PromoteInput): Promise<GoalHandle> {
  const named = await selectGoal(context, input);
  const hidden = goalAt(context, `${WORKSPACE_ROOT}/${named.id}`, context.ws.root);
  return input.goalDir || input.goalsRoot || !isPresent(hidden) ? named : hidden;
}

export async function promoteGoal(context: Context, input: PromoteInput): Promise<GoalRecord> {
  const { ws } = context;
  return withGoalInHints(await sourceOf(context, input), async (source) => {
    const { id } = source;
    const to = destination(context, { ...input, goalsRoot: input.destinationGoalsRoot, scope: "project" });
    // Looking for leaks is slow, so it is done outside the lock. The version check below catches any write meanwhile.
    const whole = await source.goals.readWhole(id);
    refuseOverlap(source.goals.address(id), path.join(to.root, id));
    requireVersion(whole.record, input.expectedResourceVersion);
    requirePromotable(whole.record);
    await requirePortable(source, whole.files);
    const copy = promote(whole.record, whole.files, to.ownerRoot, ws.system.now());
    return to.goals.exclusively(async (goals) => {
      const confirm = async () => requireVersion(await source.goals.read(id), input.expectedResourceVersion);
      const existing = await existingAt(to, id);
      if (existing && !isSamePromotion(existing, copy)) {
        throw alreadyExists(
          path.join(to.root, id),
          "exists, and is not a promotion of this goal as it is now",
        );
      }
      if (existing) return existing;
      await refuseCycle(goals, copy);
      await goals.create([copy], { scope: to.place, sources: [whole], confirm });
      if (!input.ownerRoot) {
        ws.system.warn(`Took "${to.ownerRoot}" as the owner root; --owner-root names another`);
      }
      return copy;
    });
  });
}
