// Making the backlog follow a plan or another tracker.
import path from "path-browserify";
import type { ImportInput, ImportReport, KeptGoal, Scope } from "../../gen/types.ts";
import { findSecrets } from "../exec/secrets.ts";
import { Entry } from "../importers/entry.ts";
import { readSource } from "../importers/source.ts";
import { DAMAGE, GoalError } from "../model/base/errors.ts";
import { mapStrings } from "../model/base/text.ts";
import { type Changes, changesFor, sourceName, TOUCHED } from "../model/import/changes.ts";
import { goalIDs } from "../model/import/links.ts";
import { isUntouched } from "../model/import/mark.ts";
import { importedRecord, type Occasion, updatedRecord } from "../model/import/record.ts";
import type { Task } from "../model/import/task.ts";
import { regressions } from "../model/ledger/terms.ts";
import { seal } from "../model/transitions/seal.ts";
import { readRounds } from "../stores/home/rounds.ts";
import { readRun } from "../stores/home/runs.ts";
import { refuseBroken } from "../stores/store.ts";
import { liveClaims } from "./claims.ts";
import { change, type Context, type OpenGoal } from "./context.ts";
import { readMending } from "./recover.ts";

const COMMITTED =
  "Its checks or its terms have changed in the plan, but they are committed: use `goal supersede`";

/** The problems of a plan's commands, and the credentials that project goals would hold. */
export async function textProblems(tasks: readonly Task[], scope: Scope, top?: Entry): Promise<string[]> {
  (await import("../exec/checks.ts")).requireShellSyntax(tasks.flatMap((task) => task.items ?? []));
  const problems: string[] = [];
  for (const { at, ...task } of scope === "project" ? tasks : []) {
    const texts: string[] = [];
    mapStrings(task, (text) => (texts.push(text), text));
    const text = texts.join("\n\n");
    for (const { start, end, kind, certain } of await findSecrets(text)) {
      const place = certain && (top?.locate(text.slice(start, end).split("\n")[0], at) ?? at);
      if (place) {
        problems.push(`${place}: "${task.id}" holds a credential (${kind}), and a project goal is committed`);
      }
    }
  }
  return problems;
}

/** Unlike other lists of problems, this one is never cut, so that one round of corrections is enough. */
export function refuseProblems(problems: readonly string[], hint: string): void {
  const inOrder = [...new Set(problems)].sort(new Intl.Collator("en", { numeric: true }).compare);
  if (inOrder.length > 0) throw new GoalError("invalid-input", inOrder.join("\n"), hint);
}

/** The goals in the backlog. One that a killed import left half written is mended first. */
async function readBacklog({ goals }: Context, ids: ReadonlySet<string>, mayMend: boolean) {
  const ours = ({ goalID }: { goalID: string }) => ids.has(goalID);
  let backlog = await goals.list();
  const damaged = backlog.broken.filter((broken) => mayMend && ours(broken) && DAMAGE.includes(broken.code));
  for (const { goalID } of damaged) await goals.recover(goalID);
  if (damaged.length > 0) backlog = await goals.list();
  refuseBroken(backlog.broken.filter(ours));
  return backlog.goals;
}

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
    // A ledger never shrinks. While nobody has used it or been shown it, though, it is only a draft.
    const isRedraft = before.witness && regressions(before.witness.terms, after).length > 0;
    if (isRedraft && await isCommitted(goal)) kept.push({ goalID: task.id, reason: COMMITTED });
    else if (dryRun) continue;
    else if (!isRedraft) {
      await change(goal, { expectedResourceVersion: before.goal.metadata.resourceVersion }, () => after);
    } else {
      const whole = updatedRecord((await goals.readWhole(task.id)).record, task, occasion);
      await goals.replace(seal(whole, whole, ws.system.now()));
    }
  }
  return kept;
}

async function isCommitted({ ws, goals, id }: OpenGoal): Promise<boolean> {
  const { commitOf, isGitTree } = await import("../worktree/git.ts");
  const { openRevision } = await import("../stores/revision/store.ts");
  return await isGitTree(ws.root) && !!await commitOf(ws.root, "HEAD")
    && (await openRevision(ws, "HEAD", path.dirname(goals.address(id)), id)).has(id);
}

/** Stores changes that have no problems. The caller is inside `goals.exclusively`. */
export async function applyChanges(
  context: Context,
  { create, update, report }: Changes,
  place: Pick<Occasion, "source" | "scope" | "ownerRoot">,
  dryRun: boolean,
): Promise<ImportReport> {
  const { ws, goals } = context;
  const planned = [...create, ...update].filter(({ items }) => items?.length).map(({ id }) => id);
  const tree = planned.length > 0 && !dryRun
    ? (await (await import("../worktree/tree.ts")).readTree(ws.root)).fingerprint
    : undefined;
  const occasion = { ...place, tree, now: ws.system.now() };
  if (!dryRun && create.length > 0) {
    ws.system.progress("Writing goals");
    await goals.create(create.map((task) => importedRecord(task, occasion)));
  }
  const kept = await updateGoals(context, update, occasion, dryRun);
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

export function importBacklog(context: Context, input: ImportInput): Promise<ImportReport> {
  const { ws } = context;
  const top = Entry.at(ws, input.path);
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
    refuseProblems(
      [...changes.problems, ...await textProblems([...changes.create, ...changes.update], scope, top)],
      "Nothing was imported. Correct these and try again. Where IDs are taken, add --prefix NAME",
    );
    return applyChanges(
      locked,
      changes,
      { source: sourceName(source, input), scope, ownerRoot: "." },
      input.dryRun,
    );
  });
}
