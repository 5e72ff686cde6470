// Landing: merge the target in, prove that very tree, and move the target to one commit of it. Moving the target is the
// only step that counts. No record says "achieved" before it, so a fleet can be killed at any point.
import path from "path-browserify";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { fenced, listSome, sortedSet } from "../../model/base/text.ts";
import type { Setback, Stall } from "../../model/loop/next-step.ts";
import { README_FILE } from "../../model/record/layout.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { afterImages } from "../../stores/codec/encode.ts";
import { sleep } from "../../system/sleep.ts";
import { renderReadme } from "../../views/readme.ts";
import type { Conclude } from "../run/conclude.ts";
import type { Checkout } from "./checkout.ts";
import type { HeldClaim } from "./claims.ts";
import { commitMessage, makeCommit, tryGit } from "./git.ts";
import { markedFiles } from "./merging.ts";
import { provenMessage } from "./parked.ts";
import { dropIgnored, treeWith } from "./staging.ts";
import { DISPLACED } from "./watch.ts";

/** On a goal's branch, names the commit that was about to land. */
export const LANDING_TRAILER = "Goal-Landing";
/** An editor, or another worker's push, may hold one of git's locks for a moment. */
const SWAP_TRIES = 3;

type Prove = Parameters<Conclude>[0];

export class Landing {
  /** The commit that the goal landed as. */
  commit?: string;

  constructor(
    private readonly checkout: Checkout,
    private readonly began: GoalSummary,
    private readonly claim?: HeldClaim,
  ) {}

  conclude: Conclude = async (prove) => {
    const { fleet, goal, worktree } = this.checkout;
    goal.ws.system.progress("Waiting for its turn to land");
    const { nested, exposed } = await worktree.save(undefined, this.checkout.merged);
    if (nested.length > 0) {
      return {
        message: `Changes inside a nested git repository cannot land: ${listSome(nested)}`,
        detail: "Make its files part of this project by removing its `.git`, or undo the changes there.",
      };
    }
    if (exposed.length > 0) {
      return {
        message: `Git no longer ignores ${listSome(exposed)}, which must not be committed`,
        detail: "Put back the lines of `.gitignore` that cover them.",
      };
    }
    const dropped = await dropIgnored(worktree.path, worktree.given());
    const ending = await fleet.landing(async () => {
      for (;;) {
        const outcome = await this.attempt(prove);
        if (outcome !== "overtaken") return outcome;
        await worktree.save();
      }
    });
    if (!ending || "reason" in ending || dropped.length === 0) return ending;
    const note = `Git ignores these files, so they could not land, and were deleted: ${listSome(dropped)}`;
    return { ...ending, detail: `${note}\n\n${ending.detail ?? ""}` };
  };

  private async attempt(prove: Prove): Promise<Setback | Stall | "overtaken" | undefined> {
    const { checkout } = this;
    const { fleet: { target }, goal } = checkout;
    goal.ws.system.progress(`Merging ${target.name}`);
    const tip = await target.tip();
    const isNew = tip !== checkout.merged;
    const obstacle = isNew && await this.stopped(tip) || await checkout.catchUp(tip)
      || await this.conflicts(tip);
    if (obstacle) return obstacle;

    const guards = await checkout.guards(tip);
    let proof = await prove(guards);
    if (!("achieved" in proof) && isNew && await checkout.reinstall()) proof = await prove(guards);
    if ("reason" in proof) return proof;
    if (!("achieved" in proof)) {
      const commands = fenced(sortedSet(guards.map(({ verify }) => verify)).join("\n"));
      return {
        message: isNew ? `${proof.message}, after merging ${target.name}` : proof.message,
        detail: `${proof.detail}${
          guards.length > 0
            ? `\n\nOther goals have landed, and their checks must pass too:\n\n${commands}`
            : ""
        }`,
      };
    }

    const commit = await this.commitProven(proof.achieved, tip);
    const outcome = await this.swap(tip, commit);
    if (outcome) return outcome;
    this.commit = commit;
    if (!checkout.isProjectGoal) await proof.store();
  }

  /** Someone may have stopped or finished a project goal on the target meanwhile. */
  private async stopped(tip: string): Promise<Stall | undefined> {
    const { goal: { id }, fleet: { target, backlog }, isProjectGoal } = this.checkout;
    if (!isProjectGoal) return undefined;
    const [theirs] = (await (await backlog.open(tip, id)).list()).goals;
    if (theirs?.execution === "active" || theirs?.lifecycle === this.began.lifecycle) return undefined;
    if (this.claim && !await this.claim.renew()) return DISPLACED;
    const isOpen = theirs?.outcome === "open";
    const message = `The goal is ${isOpen ? theirs.execution : theirs?.outcome ?? "gone"} on ${target.name}`;
    return { reason: isOpen ? "Paused" : "Closed", message, hint: `See why with \`goal show ${id}\`` };
  }

  private async conflicts(tip: string): Promise<Setback | undefined> {
    const { conflicts, worktree, fleet: { target } } = this.checkout;
    const files = sortedSet([...conflicts.splice(0), ...await markedFiles(worktree.path, tip)]);
    if (files.length === 0) return undefined;
    return {
      message: `Merging ${target.name} left conflicts in ${listSome(files)}`,
      detail:
        `Other work has landed on ${target.name}. Edit these files so that both its changes and yours hold, and `
        + "remove the conflict markers. Where there are none, one side deleted the file or it is not text. "
        + `Do not use git to merge or commit.\n\n${fenced(files.join("\n"))}`,
    };
  }

  /** Commits the tree as the gate saw it. A project goal's achieved record goes into the commit alone. */
  private async commitProven(achieved: GoalRecord, tip: string): Promise<string> {
    const { worktree, goal: { goals, id }, isProjectGoal } = this.checkout;
    const files = isProjectGoal
      ? afterImages(await goals.read(id), achieved).set(README_FILE, renderReadme(achieved))
      : [];
    const folder = path.relative(worktree.path, goals.folder(id));
    await worktree.stage();
    const [tree, signing] = await Promise.all([
      treeWith(worktree.path, [...files].map(([name, text]) => [`${folder}/${name}`, text])),
      tryGit(worktree.path, ["config", "--type=bool", "commit.gpgSign"]),
    ]);
    const flags = ["-p", tip, ...signing.output === "true" ? ["-S"] : []];
    const commit = await makeCommit(worktree.path, tree, provenMessage(id, achieved.goal.spec.title), flags);
    await worktree.commit(commitMessage(`Prove ${id}`, { [LANDING_TRAILER]: commit }));
    return commit;
  }

  private async swap(from: string, to: string): Promise<Stall | "overtaken" | undefined> {
    const { claim, checkout: { fleet: { target }, goal, worktree } } = this;
    for (let tried = 1;; tried++) {
      const complaint = await target.swap({ goalID: goal.id, from, to, worktree: worktree.path, claim });
      if (!complaint) return undefined;
      if (claim?.lost) return DISPLACED;
      if (await target.tip() !== from) return "overtaken";
      if (tried < SWAP_TRIES) await sleep(0.2 * tried);
      else {
        const hint = target.remote
          ? "Put that right and run again, or use --no-land"
          : "Commit or stash that, then run again";
        return {
          reason: "LandingBlocked",
          message: `The work is proven, but cannot land on ${target.name}: ${complaint}`,
          hint,
        };
      }
    }
  }
}
