// Detects a goal's confirmed terms being weakened, and tells an agent's edit from a person's use of git.
import path from "path-browserify";
import type { ConfirmedLedger, LedgerItem } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import { sortedSet } from "../../model/base/text.ts";
import { workItems } from "../../model/ledger/protection.ts";
import { regressions, termsOf } from "../../model/ledger/terms.ts";
import { goalID, type GoalRecord } from "../../model/record/record.ts";
import { ConfirmedCopy } from "../../stores/home/confirmed.ts";
import { openRevision } from "../../stores/revision/store.ts";
import { git } from "../../worktree/git.ts";
import type { GoalHandle } from "../context.ts";
import { readParts } from "../proving/gate.ts";

type Head = ConfirmedLedger["head"];

/** The goal's confirmed terms. They are keyed by its path in the main worktree, so all worktrees share them. */
export function confirmedCopyOf({ ws, home: { repository }, goals, id }: GoalHandle): ConfirmedCopy {
  const root = repository
    ? path.join(repository.common.replace(/\/\.git$/, ""), path.relative(repository.top, ws.root))
    : ws.root;
  return new ConfirmedCopy(ws, path.join(root, goals.address(id)));
}

/** Nothing for a record that git does not hold, or before the first commit. */
async function positionOf({ ws, home }: GoalHandle, record?: GoalRecord): Promise<Head> {
  if (!home.repository || record?.goal.spec.scope === "workspace") return undefined;
  const answer = await git(ws.root, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"], { allow: [128] });
  const [commit, branch] = answer.split("\n");
  return branch ? { commit, branch } : undefined;
}

/** Notes the terms as they are now, before an agent or its code gets to run. */
export async function confirm(goal: GoalHandle, copy: ConfirmedCopy, record: GoalRecord): Promise<void> {
  if (copy.value && regressions(copy.value.terms, record).length > 0) return;
  copy.update({ terms: termsOf(record), head: await positionOf(goal, record), agentMayHaveEdited: true });
}

/** Whether git has left the branch on which the terms were confirmed, and the last commit that the two share. */
export async function departure(
  goal: GoalHandle,
  copy: ConfirmedCopy,
): Promise<{ left: boolean; base?: string }> {
  const then = copy.value?.head;
  const now = then && await positionOf(goal);
  if (!then || !now) return { left: false };
  const base = (await git(goal.ws.root, ["merge-base", then.commit, now.commit], { allow: [1, 128] })).trim();
  return { left: now.branch !== then.branch || base !== then.commit, base };
}

async function committedAt({ ws, goals, id }: GoalHandle, commit: string): Promise<GoalRecord | undefined> {
  try {
    return await (await openRevision(ws, commit, path.dirname(goals.address(id)), id)).read(id);
  } catch (error) {
    if (error instanceof GoalError) return undefined;
    throw error;
  }
}

/**
 * Accepts weaker terms if a person caused them with git, by leaving the branch or by discarding uncommitted changes
 * between runs. Terms committed at the merge base must still hold. Gives whether it accepted them.
 */
export async function followGit(goal: GoalHandle, copy: ConfirmedCopy, record: GoalRecord): Promise<boolean> {
  if (!copy.value || regressions(copy.value.terms, record).length === 0) return false;
  const { left, base } = await departure(goal, copy);
  if (!left && copy.value.agentMayHaveEdited) return false;
  const shared = base && await committedAt(goal, base);
  if (shared ? regressions(termsOf(shared), record).length > 0 : !left) return false;
  const closedByAgent = record.goal.status.outcome === "open" ? undefined : copy.value.closedByAgent;
  copy.update({ terms: termsOf(record), head: await positionOf(goal, record), closedByAgent });
  return true;
}

/** The checks of a goal's achieved parts. Those that were approved for a part need no second approval. */
export async function inheritedChecks(
  goal: GoalHandle,
  copy: ConfirmedCopy,
  record: GoalRecord,
): Promise<LedgerItem[]> {
  const parts = (await readParts(goal)).achieved;
  const approved = parts.flatMap((part) =>
    confirmedCopyOf({ ...goal, id: goalID(part) }).value?.approved ?? []
  );
  if (approved.length > 0) {
    await confirm(goal, copy, record);
    copy.update({ approved: sortedSet([...copy.value!.approved, ...approved]) });
  }
  return parts.flatMap(workItems);
}

/** The predecessor, if any, that was superseded during a run and after which items were dropped. */
export function taintedPredecessor(goal: GoalHandle, record: GoalRecord): GoalHandle | undefined {
  const lineage = record.goal.spec.lineage ?? [];
  // Check every predecessor up to the last one that dropped an item, not only that one.
  return lineage.slice(0, lineage.findLastIndex(({ dropped }) => dropped.length > 0) + 1)
    .map(({ goalRef }) => ({ ...goal, id: goalRef.name }))
    .find((earlier) => confirmedCopyOf(earlier).value?.closedByAgent);
}
