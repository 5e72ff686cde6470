// Landing: merge the target in, prove that very tree, and move the target to one commit of it. Moving the target is the
// only step that counts. No record says "achieved" before it, so a fleet can be killed at any point.
import path from "path-browserify";
import { landingMessage, provenMessage } from "../../backlog/parked.ts";
import type { HeldClaim } from "../../backlog/remote-claims.ts";
import { makeCommit } from "../../git/commits.ts";
import { tryGit } from "../../git/git.ts";
import { afterImages } from "../../record/codec/encode.ts";
import { renderReadme } from "../../record/codec/readme.ts";
import { README_FILE } from "../../record/format/layout.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { refuseCredentials } from "../../record/stores/folder/writes.ts";
import { sleep } from "../../system/clock.ts";
import { sortedSet } from "../../system/text.ts";
import type { Setback, Stall } from "../loop/next-step.ts";
import type { Conclude } from "../run/conclude.ts";
import type { Checkout } from "./checkout.ts";
import { DISPLACED, stoppedElsewhere } from "./endings.ts";
import { resetLocalFiles } from "./local-files.ts";
import { markedFiles } from "./merging.ts";
import { conflictSetback, explained, leftOutSetback } from "./setbacks.ts";
import { treeWith } from "./staging.ts";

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
    const leftOut = await worktree.save(undefined, this.checkout.merged);
    return leftOutSetback(leftOut) ?? await resetLocalFiles(this.checkout) ?? fleet.landing(async () => {
      for (;;) {
        const outcome = await this.attempt(prove);
        if (outcome !== "overtaken") return outcome;
        await worktree.save();
      }
    });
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
    if (!("achieved" in proof)) return explained(proof, guards, isNew ? target.name : undefined);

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
    const theirs = await backlog.summaryAt(tip, id);
    if (theirs?.execution === "active" || theirs?.lifecycle === this.began.lifecycle) return undefined;
    if (this.claim && !await this.claim.renew()) return DISPLACED;
    return stoppedElsewhere(id, theirs, `on ${target.name}`);
  }

  private async conflicts(tip: string): Promise<Setback | undefined> {
    const { conflicts, worktree, fleet: { target } } = this.checkout;
    const files = sortedSet([...conflicts.splice(0), ...await markedFiles(worktree.path, tip)]);
    return files.length > 0 ? conflictSetback(files, target.name) : undefined;
  }

  /** Commits the proven tree. A project goal's achieved record goes into the commit, not into the worktree. */
  private async commitProven(achieved: GoalRecord, tip: string): Promise<string> {
    const { worktree, goal: { goals, id }, isProjectGoal } = this.checkout;
    const open = isProjectGoal && await goals.read(id);
    if (open) await refuseCredentials(open, achieved);
    const files = open ? afterImages(open, achieved).set(README_FILE, renderReadme(achieved)) : [];
    const folder = path.relative(worktree.path, goals.folder(id));
    await worktree.stage();
    const [tree, signing] = await Promise.all([
      treeWith(worktree.path, [...files].map(([name, text]) => [`${folder}/${name}`, text])),
      tryGit(worktree.path, ["config", "--type=bool", "commit.gpgSign"]),
    ]);
    const flags = ["-p", tip, ...signing.output === "true" ? ["-S"] : []];
    const commit = await makeCommit(worktree.path, tree, provenMessage(id, achieved.goal.spec.title), flags);
    await worktree.commit(landingMessage(id, commit));
    return commit;
  }

  private async swap(from: string, to: string): Promise<Stall | "overtaken" | undefined> {
    const { claim, checkout: { fleet: { target }, goal, worktree } } = this;
    let complaint;
    for (let tried = 0; tried < SWAP_TRIES; tried++) {
      await sleep(0.2 * tried);
      complaint = await target.swap({ goalID: goal.id, from, to, worktree: worktree.path, claim });
      if (!complaint) return undefined;
      if (claim?.lost) return DISPLACED;
      if (await target.tip() !== from) return "overtaken";
    }
    return {
      reason: "LandingBlocked",
      message: `The work is proven, but cannot land on ${target.name}: ${complaint}`,
      hint: target.remote
        ? "Put that right and run again, or use --no-land"
        : "Commit or stash that, then run again",
    };
  }
}
