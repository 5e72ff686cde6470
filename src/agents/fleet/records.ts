// Project goals' records are files of the work too, with rules of their own.
import path from "path-browserify";
import { changesBetween, type Patched, treeWith, undone } from "../../git/trees.ts";
import { afterImages, encodeWhole } from "../../record/codec/encode.ts";
import { renderReadme } from "../../record/codec/readme.ts";
import type { GoalHandle } from "../../record/context.ts";
import { README_FILE, RECORD_FILE } from "../../record/format/layout.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { rewrittenHistory } from "../../record/merge/history.ts";
import { merge } from "../../record/merge/merge.ts";
import { refuseCredentials } from "../../record/stores/folder/writes.ts";
import { listSome, sortedSet } from "../../system/text.ts";
import type { Stall } from "../loop/next-step.ts";
import type { Fleet } from "./fleet.ts";

/** A goal's folder, from the top of the repository. */
export function recordFolder({ context, top, backlog }: Fleet, id = ""): string {
  return path.join(path.relative(top, context.ws.root), backlog.root, id);
}

/** Settles the conflicts in records as `goal merge` does. Where the sides disagree, `onto` wins. */
export async function mergeRecords(
  fleet: Fleet,
  trees: [from: string, to: string, onto: string],
  { tree, conflicts }: Patched,
): Promise<Patched> {
  const { top, backlog } = fleet;
  const idOf = (file: string) => {
    const [id, ...inner] = path.relative(`/${recordFolder(fleet)}`, `/${file}`).split("/");
    return id !== ".." && (RECORD_FILE.test(inner.join("/")) || inner.join() === README_FILE)
      ? id
      : undefined;
  };
  for (const id of sortedSet(conflicts.flatMap((file) => idOf(file) ?? []))) {
    const [base, ours, theirs] = await Promise.all(
      trees.map(async (it) => (await backlog.open(it, id)).readWhole(id).catch(() => undefined)),
    );
    if (!theirs) continue;
    const folder = recordFolder(fleet, id);
    const changes = await changesBetween(top, trees[2], tree, [folder]);
    tree = await undone(top, tree, changes.filter((it) => idOf(it.path)));
    conflicts = conflicts.filter((file) => idOf(file) !== id);
    if (!ours) continue;
    const { record } = merge(base?.record, ours.record, theirs.record, "theirs");
    const files = encodeWhole(record, [ours, theirs]).set(README_FILE, renderReadme(record));
    const names = sortedSet([...theirs.files.keys(), ...files.keys()]);
    tree = await treeWith(top, tree, names.map((name) => [`${folder}/${name}`, files.get(name)] as const));
  }
  return { tree, conflicts };
}

/**
 * Work may add to any record, but not close another goal or rewrite what the target has. Gives the tree with such
 * records put back, or the stall if it is the goal's own.
 */
export async function keepRecordsTrue(
  fleet: Fleet,
  goal: GoalHandle,
  tip: string,
  tree: string,
): Promise<string | Stall> {
  const { top, backlog, target } = fleet;
  for (const id of await backlog.changed(tip, tree)) {
    const theirs = await (await backlog.open(tip, id)).read(id).catch(() => undefined);
    if (!theirs) continue;
    const ours = await goal.goals.read(id).catch(() => undefined);
    const closed = id !== goal.id && ours?.goal.status.outcome !== theirs.goal.status.outcome;
    const problems = !ours
      ? ["it no longer loads"]
      : closed
      ? ["it was closed"]
      : rewrittenHistory(theirs, ours);
    if (problems.length === 0) continue;
    const message = `The record of "${id}" does not continue the one on ${target.name}: ${
      listSome(problems)
    }`;
    if (id === goal.id) {
      return {
        reason: "LedgerRegressed",
        message,
        hint: "Restore it on the goal's branch, or delete that branch",
      };
    }
    goal.ws.system.warn(`${message}. It has been put back`);
    tree = await undone(top, tree, await changesBetween(top, tip, tree, [recordFolder(fleet, id)]));
  }
  return tree;
}

/** `tree` with the goal's record as achieved. The workplace keeps the open one until that tree has landed. */
export async function withAchieved(
  fleet: Fleet,
  { goals, id }: GoalHandle,
  tree: string,
  achieved: GoalRecord,
): Promise<string> {
  const open = await goals.read(id);
  await refuseCredentials(open, achieved);
  const files = afterImages(open, achieved).set(README_FILE, renderReadme(achieved));
  return treeWith(
    fleet.top,
    tree,
    [...files].map(([name, text]) => [`${recordFolder(fleet, id)}/${name}`, text] as const),
  );
}
