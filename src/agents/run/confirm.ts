// Detects a goal's confirmed terms being weakened, and tells an agent's edit from a person's use of git.
import path from "path-browserify";
import { contract } from "../../../gen/records/confirmed-ledger.ts";
import type { ConfirmedLedger, LedgerItem } from "../../../gen/types.ts";
import { readParts } from "../../gate/gate.ts";
import { git } from "../../git/git.ts";
import { BASE_REF } from "../../git/repository.ts";
import type { GoalHandle } from "../../record/context.ts";
import { goalID, type GoalRecord } from "../../record/format/record.ts";
import { regressions, termsOf, workItems } from "../../record/format/terms.ts";
import { writeOutput } from "../../record/home/user-files.ts";
import { openRevision } from "../../record/stores/revision/store.ts";
import { sha256Hex } from "../../system/digest.ts";
import { removeTree } from "../../system/durable.ts";
import { GoalError } from "../../system/errors.ts";
import { decodeJson } from "../../system/formats/validate.ts";
import { readInput } from "../../system/input.ts";
import { LIMITS } from "../../system/limits.ts";
import { sortedSet } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";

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
  // A workplace's HEAD is replaced at each save, which is no person's use of git.
  const head = home.repository.isWorkplace ? BASE_REF : "HEAD";
  const answer = await git(ws.root, ["rev-parse", head, "--symbolic-full-name", head], { allow: [128] });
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

// What a person confirmed for `goal run`. It lives in their state folder, out of a sandboxed agent's reach.

/** Our folder among the user's state, and how a shell would name it without showing where their home is. */
export function stateFolder({ system }: Workspace): { path: string; spelled: string } {
  const [state, home] = [system.env("XDG_STATE_HOME"), system.env("HOME")];
  if (state?.startsWith("/")) return { path: path.join(state, "goal"), spelled: "$XDG_STATE_HOME/goal" };
  if (home) return { path: path.join(home, ".local/state/goal"), spelled: "~/.local/state/goal" };
  throw new GoalError("usage", "There is nowhere to keep the confirmed ledger", "Set XDG_STATE_HOME or HOME");
}

export class ConfirmedCopy {
  readonly file: string;
  /** The file as a shell would name it, without showing where the home folder is. */
  readonly name: string;
  value: ConfirmedLedger | undefined;

  /** The file is keyed by the goal's folder alone, so it survives deleting and recreating the goal. */
  constructor(private readonly ws: Workspace, dir: string) {
    const folder = stateFolder(ws);
    const inner = `confirmed/${path.basename(dir)}-${sha256Hex(dir).slice(0, 16)}.json`;
    this.file = `${folder.path}/${inner}`;
    this.name = `${folder.spelled}/${inner}`;
    this.value = ws.disk.stat(this.file)
      && decodeJson(readInput(ws, this.file, 2 * LIMITS.yamlBytes), this.name, {
        contract,
        problems: () => [],
        hint: "Delete it, and confirm the ledger again",
      });
  }

  update(change: Partial<ConfirmedLedger>): void {
    const value = { approved: [], steps: 0, ...this.value, ...change } as ConfirmedLedger;
    if (JSON.stringify(value) === JSON.stringify(this.value)) return;
    writeOutput(this.ws, this.file, `${JSON.stringify(value, null, 2)}\n`);
    this.value = value;
  }

  forget(): void {
    if (!this.value) return;
    removeTree(this.ws, this.file);
    this.ws.disk.sync(path.dirname(this.file));
    this.value = undefined;
  }
}
