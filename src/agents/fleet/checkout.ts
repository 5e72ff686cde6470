// A goal in its worktree, and how it keeps up with the target.
import path from "path-browserify";
import type { LedgerItem } from "../../../gen/types.ts";
import { settleGoals } from "../../backlog/merge.ts";
import { moveStart } from "../../gate/work/start.ts";
import { commitMessage } from "../../git/commits.ts";
import { contextOf, type GoalHandle, limitedToRoot, readMending } from "../../record/context.ts";
import { PROJECT_ROOT, WORKSPACE_ROOT } from "../../record/format/layout.ts";
import { workItems } from "../../record/format/terms.ts";
import { rewrittenHistory } from "../../record/merge/history.ts";
import type { Observer } from "../../system/system.ts";
import { listSome } from "../../system/text.ts";
import { Workspace } from "../../system/workspace.ts";
import type { Stall } from "../loop/next-step.ts";
import { installDependencies, toolchainIn } from "./dependencies.ts";
import type { Fleet } from "./fleet.ts";
import { forkPoint, mergeInto } from "./merging.ts";
import type { GoalWorktree } from "./worktree.ts";

export class Checkout {
  readonly isProjectGoal: boolean;
  /** Files in conflict of which the agent has not been told. */
  conflicts: string[] = [];
  /** The commit of the target that was last merged in. */
  merged?: string;

  private constructor(
    readonly fleet: Fleet,
    readonly worktree: GoalWorktree,
    readonly goal: GoalHandle,
    /** The commit of the target that the work began from. */
    private readonly began: string,
  ) {
    this.isProjectGoal = !goal.goals.address(goal.id).startsWith(WORKSPACE_ROOT);
  }

  /** Makes the goal's worktree, or takes up the one that it has. Work that another clone parked comes first. */
  static async open(
    fleet: Fleet,
    id: string,
    tip: string,
    observer: Observer,
    hasLanded: boolean,
  ): Promise<Checkout | Stall> {
    const { context: { ws, home }, backlog, target } = fleet;
    const worktree = fleet.worktreeOf(id);
    const cwd = path.join(worktree.path, path.relative(home.repository!.top, ws.root));
    const pushed = await target.remote?.fetched(worktree.branch);
    observer.progress("Making its worktree");
    // Do not commit on a landed branch: the trailer on its last commit is how we know that it landed.
    const mayHoldWork = worktree.exists() && !hasLanded;
    const system = { ...ws.system, ...observer, cwd };
    const stall = await worktree.open(pushed ?? tip, () => installDependencies(fleet, worktree.path, system));
    if (stall) return stall;
    const whole = contextOf(new Workspace({ ...system, overrides: toolchainIn(fleet, worktree.path) }, cwd));
    const goal = { ...backlog.root === PROJECT_ROOT ? whole : limitedToRoot(whole, backlog.root), id };
    // A kill may have cut a write short. A record that cannot be mended stalls the run later.
    await readMending(goal).catch(() => {});
    if (mayHoldWork) await worktree.save();
    const checkout = new Checkout(fleet, worktree, goal, await forkPoint(worktree.path, tip));
    if (pushed) await checkout.merge(pushed);
    return checkout;
  }

  /** Merges the target into the saved work, which from then on is judged against it. */
  async catchUp(tip: string): Promise<Stall | undefined> {
    if (tip !== this.merged) await this.merge(tip);
    const stall = await this.keepRecordsTrue(tip);
    if (!stall && tip !== this.merged) await moveStart(this.goal, tip);
    this.merged = tip;
    return stall;
  }

  /** Installs again, for a merge may have brought new dependencies. Gives whether it did. */
  async reinstall(): Promise<boolean> {
    const { fleet, worktree, goal: { ws } } = this;
    return fleet.options.setup !== undefined && !await installDependencies(fleet, worktree.path, ws.system);
  }

  /** The checks of the goals that have landed since this one started, whether a fleet or a person landed them. */
  async guards(tip: string): Promise<LedgerItem[]> {
    if (tip === this.began) return [];
    const { fleet: { backlog }, goal: { goals }, began } = this;
    const [landed, changed] = await Promise.all([
      backlog.landed(`${began}..${tip}`),
      backlog.changed(began, tip),
    ]);
    const only = [...landed.keys()];
    for (const id of changed.filter((it) => !landed.has(it))) {
      if ((await backlog.summaryAt(began, id))?.outcome !== "achieved") only.push(id);
    }
    const achieved = (await goals.list({ only })).goals.filter((it) =>
      it.outcome === "achieved" && !it.successor
    );
    return (await Promise.all(achieved.map(({ id }) => goals.read(id)))).flatMap(workItems);
  }

  private async merge(commit: string): Promise<void> {
    // Where both sides changed a record, the target's version wins, so that its history is never rewritten.
    this.conflicts.push(
      ...await mergeInto(this.worktree, commit, () => settleGoals(this.goal, { choose: "theirs" })),
    );
  }

  /** Work may add to any record, but not close another goal or rewrite what the target has. */
  private async keepRecordsTrue(tip: string): Promise<Stall | undefined> {
    const { fleet: { backlog, target }, goal, worktree } = this;
    for (const id of await backlog.changed(tip, `refs/heads/${worktree.branch}`)) {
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
          hint: `Restore it on ${worktree.branch}, or delete that branch`,
        };
      }
      goal.ws.system.warn(`${message}. It has been put back`);
      await worktree.git("restore", `--source=${tip}`, "--staged", "--worktree", "--", goal.goals.folder(id));
      await worktree.commit(commitMessage(`Put back the record of ${id}`));
    }
  }
}
