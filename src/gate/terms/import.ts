// Making the backlog follow a plan or another tracker.
import path from "path-browserify";
import type { ImportInput, ImportReport, KeptGoal, Scope } from "../../../gen/types.ts";
import { liveClaims } from "../../backlog/claims.ts";
import type { Entry } from "../../backlog/importers/entry.ts";
import { entryAt, readSource } from "../../backlog/importers/source.ts";
import { readRun } from "../../backlog/run-state.ts";
import { type Changes, changesFor, sourceName, TOUCHED } from "../../backlog/tasks/changes.ts";
import { goalIDs } from "../../backlog/tasks/links.ts";
import { importedRecord, type Occasion, updatedRecord } from "../../backlog/tasks/record.ts";
import type { Task } from "../../backlog/tasks/task.ts";
import { type Context, type GoalHandle, readMending, updateGoal } from "../../record/context.ts";
import { isUntouched } from "../../record/format/tags.ts";
import { storedRegressions } from "../../record/format/terms.ts";
import { readRounds } from "../../record/home/rounds.ts";
import { hasProjectChecks } from "../../record/settings.ts";
import { refuseBroken } from "../../record/stores/store.ts";
import { seal } from "../../record/transitions/guards.ts";
import { DAMAGE, GoalError } from "../../system/errors.ts";
import { findSecrets } from "../../system/secrets/leaks.ts";
import { mapStrings, sortedSet } from "../../system/text.ts";
import { draftProblems } from "../checks/drafts.ts";

/** The goals in the backlog. One that a killed import left half written is mended first. */
async function readBacklog(context: Context, ids: ReadonlySet<string>, mayMend: boolean) {
  const { goals } = context;
  const ours = ({ goalID }: { goalID: string }) => ids.has(goalID);
  let backlog = await goals.list();
  const damaged = backlog.broken.filter((broken) => mayMend && ours(broken) && DAMAGE.includes(broken.code));
  for (const { goalID } of damaged) await readMending({ ...context, id: goalID });
  if (damaged.length > 0) backlog = await goals.list();
  refuseBroken(backlog.broken.filter(ours));
  return backlog.goals;
}

export function importBacklog(context: Context, input: ImportInput): Promise<ImportReport> {
  const { ws } = context;
  const top = entryAt(ws, input.path);
  const source = readSource(top, input.from, ws.system.now());
  const ids = new Set(goalIDs(source, input.prefix));
  return context.goals.exclusively(async (goals) => {
    const locked = { ...context, goals };
    const backlog = await readBacklog(locked, ids, !input.dryRun);
    const earlier = backlog.find(({ id, imported }) => imported && ids.has(id));
    const scope = input.scope ?? earlier?.scope ?? "workspace";
    if (earlier?.scope === "workspace" && scope === "project") {
      throw new GoalError(
        "already-exists",
        `${top.label}: was imported before as workspace goals, such as "${earlier.id}"`,
        "Leave out --scope to keep them there, or add --prefix NAME to import it again under other IDs",
      );
    }
    const changes = changesFor(source, input, backlog);
    await refuseProblems(changes, scope, top);
    return applyChanges(
      locked,
      changes,
      { source: sourceName(source, input), scope, ownerRoot: "." },
      input.dryRun,
    );
  });
}

// Storing what an import has worked out.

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
    const isRedraft = before.witness && storedRegressions(before.witness.terms, after).length > 0;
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
  const { headOf } = await import("../../git/commits.ts");
  const { openRevision } = await import("../../record/stores/revision/store.ts");
  return !!await headOf(ws.root)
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
  const checked = await hasProjectChecks(ws)
    ? sortedSet([...withItems, ...[...create, ...update].map(({ id }) => id)])
    : withItems;
  const hasChecks = checked.length > 0 && !dryRun;
  const tree = hasChecks ? await (await import("../../record/tree/tree.ts")).readTree(ws.root) : undefined;
  const occasion = { ...place, tree: tree?.fingerprint, now: ws.system.now() };
  if (!dryRun && create.length > 0) {
    ws.system.progress("Writing goals");
    await goals.create(create.map((task) => importedRecord(task, occasion)));
  }
  const kept = await updateGoals(context, update, occasion, dryRun);
  // `withItems` includes unchanged goals, in case an earlier import was killed before storing their starts.
  if (hasChecks) await (await import("../work/start.ts")).markStarts(context, checked, tree);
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

// Problems in imported tasks that need a shell or the secret scanner: bad checks and credentials.

function commandProblems(tasks: readonly Task[]): string[] {
  const checks = tasks.flatMap(({ at, items = [] }) => items.map(({ verify }) => ({ at, verify })));
  return draftProblems(checks.map(({ verify }) => verify)).map(({ index, problem }) =>
    `${checks[index].at}: ${problem}`
  );
}

async function credentialProblems(tasks: readonly Task[], top: Entry | undefined): Promise<string[]> {
  const problems: string[] = [];
  for (const { at, ...task } of tasks) {
    let text = "";
    mapStrings(task, (part) => text += `${part}\n\n`);
    for (const { start, end, kind } of (await findSecrets(text)).filter(({ certain }) => certain)) {
      const place = top?.locate(text.slice(start, end).split("\n")[0], at) ?? at;
      problems.push(`${place}: "${task.id}" holds a credential (${kind}), which a project goal may not`);
    }
  }
  return problems;
}

/** Throws every problem. Unlike other lists this one is never cut, so that one round of corrections is enough. */
export async function refuseProblems(
  { create, update, problems }: Changes,
  scope: Scope,
  top?: Entry,
): Promise<void> {
  const tasks = [...create, ...update];
  const all = new Set([
    ...problems,
    ...commandProblems(tasks),
    ...scope === "project" ? await credentialProblems(tasks, top) : [],
  ]);
  if (all.size === 0) return;
  throw new GoalError(
    "invalid-input",
    [...all].sort(new Intl.Collator("en", { numeric: true }).compare).join("\n"),
    "Nothing was imported. Correct these and try again. Where IDs are taken, add --prefix NAME",
  );
}
