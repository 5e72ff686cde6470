// Storing what an import has worked out.
import path from "path-browserify";
import type { ImportReport, KeptGoal } from "../../../gen/types.ts";
import { type Changes, TOUCHED } from "../../model/import/changes.ts";
import { isUntouched } from "../../model/import/mark.ts";
import { importedRecord, type Occasion, updatedRecord } from "../../model/import/record.ts";
import type { Task } from "../../model/import/task.ts";
import { regressions } from "../../model/ledger/terms.ts";
import { seal } from "../../model/transitions/seal.ts";
import { readRounds } from "../../stores/home/rounds.ts";
import { readRun } from "../../stores/home/runs.ts";
import { liveClaims } from "../claiming/claims.ts";
import { type Context, type GoalHandle, updateGoal } from "../context.ts";
import { readMending } from "../editing/recover.ts";

const COMMITTED =
  "Its checks or its terms have changed in the plan, but they are committed: use `goal supersede`";

/** Brings the goals that no work has touched up to date, and says why it left the others. */
async function updateGoals(
  context: Context,
  tasks: readonly Task[],
  occasion: Occasion,
  dryRun: boolean,
): Promise<KeptGoal[]> {
  const { ws, home, goals } = context;
  const claims = await liveClaims(context);
  const kept: KeptGoal[] = [];
  for (const task of tasks) {
    const goal = { ...context, id: task.id };
    const before = await (dryRun ? goals.read(task.id) : readMending(goal));
    const key = goals.key(task.id);
    if (
      !isUntouched(before.goal) || claims.has(task.id) || readRounds(home, key, before.goal).length > 0
      || readRun(home, key, before.goal)
    ) {
      kept.push({ goalID: task.id, reason: TOUCHED });
      continue;
    }
    const after = updatedRecord(before, task, occasion);
    // A ledger may normally not shrink, but one that is untouched and uncommitted may be replaced.
    const isRedraft = before.witness && regressions(before.witness.terms, after).length > 0;
    if (isRedraft && await isCommitted(goal)) kept.push({ goalID: task.id, reason: COMMITTED });
    else if (dryRun) continue;
    else if (!isRedraft) {
      await updateGoal(goal, { expectedResourceVersion: before.goal.metadata.resourceVersion }, () => after);
    } else {
      const whole = updatedRecord((await goals.readWhole(task.id)).record, task, occasion);
      await goals.replace(seal(whole, whole, ws.system.now()));
    }
  }
  return kept;
}

async function isCommitted({ ws, goals, id }: GoalHandle): Promise<boolean> {
  const { commitOf, isGitTree } = await import("../../worktree/git.ts");
  const { openRevision } = await import("../../stores/revision/store.ts");
  return await isGitTree(ws.root) && !!await commitOf(ws.root, "HEAD")
    && (await openRevision(ws, "HEAD", path.dirname(goals.address(id)), id)).has(id);
}

/** Stores changes that have no problems. The caller is inside `goals.exclusively`. */
export async function applyChanges(
  context: Context,
  { create, update, withItems, report }: Changes,
  place: Pick<Occasion, "source" | "scope" | "ownerRoot">,
  dryRun: boolean,
): Promise<ImportReport> {
  const { ws, goals } = context;
  const hasChecks = withItems.length > 0 && !dryRun;
  const tree = hasChecks ? await (await import("../../worktree/tree.ts")).readTree(ws.root) : undefined;
  const occasion = { ...place, tree: tree?.fingerprint, now: ws.system.now() };
  if (!dryRun && create.length > 0) {
    ws.system.progress("Writing goals");
    await goals.create(create.map((task) => importedRecord(task, occasion)));
  }
  const kept = await updateGoals(context, update, occasion, dryRun);
  // `withItems` includes unchanged goals, in case an earlier import was killed before storing their starts.
  if (hasChecks) await (await import("../proving/start-point.ts")).markStarts(context, withItems, tree);
  const left = new Set(kept.map(({ goalID }) => goalID));
  const { format, ...counts } = report;
  return {
    format,
    dryRun,
    created: create.map(({ id }) => id),
    updated: update.map(({ id }) => id).filter((id) => !left.has(id)),
    ...counts,
    kept: [...kept, ...report.kept],
  };
}
