// Landing: apply the work to the target's tip, prove that very commit, and move the target to it. Moving the target is
// the only step that counts. No record says "achieved" before it, so a fleet can be killed at any point.
import type { LedgerItem, Setback } from "../../../gen/types.ts";
import type { HeldClaim } from "../../backlog/remote-claims.ts";
import { isFailure } from "../../gate/gate.ts";
import { withLab } from "../../gate/lab/lab.ts";
import { checkSettings } from "../../gate/verify.ts";
import { advanceBranch } from "../../git/branch.ts";
import { isAncestor, lines, makeCommit } from "../../git/commits.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { workItems } from "../../record/format/terms.ts";
import { sleep } from "../../system/clock.ts";
import { fenced, listSome, sortedSet } from "../../system/text.ts";
import type { Stall } from "../loop/next-step.ts";
import type { Conclude } from "../run/runner.ts";
import type { Checkout } from "./checkout.ts";
import { hookedMessage, preCommit, prePush } from "./hooks.ts";
import { withAchieved } from "./records.ts";
import { heldSetback } from "./screen.ts";

/** An editor, or another worker's push, may hold one of git's locks for a moment. */
const SWAP_TRIES = 3;

export const DISPLACED: Stall = {
  reason: "Displaced",
  message: "The claim on the goal expired, and another worker took it",
  hint: "If workers are often slow to renew, raise --claim-seconds",
};

/** Someone has paused, closed or removed a copy of the goal's record other than the one in its workplace. */
export function stoppedElsewhere(id: string, copy: GoalSummary | undefined, where: string): Stall {
  const isOpen = copy?.outcome === "open";
  const message = `The goal is ${isOpen ? copy.execution : copy?.outcome ?? "gone"} ${where}`;
  return { reason: isOpen ? "Paused" : "Closed", message, hint: `See why with \`goal show ${id}\`` };
}

/** A refusal, with what the agent cannot know: what was just merged, what was left out, and the other goals' checks. */
function explained(
  refusal: Setback,
  others: readonly LedgerItem[],
  strays: string[],
  merged?: string,
): Setback {
  const commands = fenced(sortedSet(others.map(({ verify }) => verify)).join("\n"));
  return {
    message: [
      refusal.message,
      merged && `after merging ${merged}`,
      strays.length > 0 && `without the files that git ignores: ${listSome(strays)}`,
    ].filter(Boolean).join(", "),
    detail: [
      refusal.detail,
      strays.length > 0
      && "Ignored files cannot land. If the work needs one, give it a name that is not ignored.",
      others.length > 0 && `Other goals have landed, and their checks must pass too:\n\n${commands}`,
    ].filter(Boolean).join("\n\n"),
  };
}

export class Landing {
  /** The proven commit, once the target or the goal's branch is at it. */
  commit?: string;
  private strays: string[] = [];

  /** `message` has no trailers. */
  constructor(
    private readonly checkout: Checkout,
    private readonly began: GoalSummary,
    private readonly message: string,
    private readonly claim?: HeldClaim,
  ) {}

  conclude: Conclude = async (prove) => {
    const { checkout } = this;
    const { fleet, goal, supplies } = checkout;
    const obstacle = await this.screened() ?? await checkout.conflicts() ?? await this.hooked();
    if (obstacle) return obstacle;
    const { message, complaint } = await hookedMessage(checkout, this.message, { Goal: goal.id });
    if (complaint) {
      return this.blocked(complaint, "Set `commitMessage` in goal.config.yaml, or edit the goal's title");
    }
    this.strays = [];
    try {
      const failure = await this.purify();
      goal.ws.system.progress("Waiting for its turn to land");
      return failure ?? await fleet.landing(async () => {
        for (;;) {
          const outcome = await this.attempt(prove, message);
          if (outcome !== "overtaken") return outcome;
        }
      });
    } finally {
      supplies.bringBack();
    }
  };

  private async screened(): Promise<Setback | undefined> {
    const { held, workplace, branch } = this.checkout;
    const nested = (await workplace.nestedWork(branch.work.base)).map((path) => ({
      path,
      reason: "nested" as const,
    }));
    return heldSetback([...held, ...nested]);
  }

  private async hooked(): Promise<Setback | undefined> {
    const complaint = await preCommit(this.checkout);
    return complaint
      ? { message: "The project's pre-commit hook refused the work", detail: fenced(complaint) }
      : heldSetback(this.checkout.held);
  }

  private async purify(): Promise<Setback | undefined> {
    const { strays, failure } = await this.checkout.purify();
    this.strays = sortedSet([...this.strays, ...strays]);
    if (failure && failure.code !== "run-stalled") throw failure;
    return failure
      && { message: "The project's setup command fails on the work", detail: fenced(failure.message) };
  }

  private async attempt(
    prove: Parameters<Conclude>[0],
    message: string,
  ): Promise<Setback | Stall | "overtaken" | undefined> {
    const { checkout } = this;
    const { fleet: { target, checks }, goal, branch, supplies } = checkout;
    goal.ws.system.progress(`Merging ${target.name}`);
    const [tip, before] = [await target.tip(), branch.work];
    const isNew = tip !== before.base;
    const obstacle = isNew && await this.stopped(tip) || await checkout.catchUp(tip)
      || heldSetback(checkout.held) || branch.work.tree !== before.tree && await checkout.conflicts()
      || supplies.isStale && await this.purify();
    if (obstacle) return obstacle;

    const others = await this.landedChecks(tip);
    const refused = (setback: Setback) =>
      explained(setback, others, this.strays, isNew ? target.name : undefined);
    const proof = await checks.run(() => prove(others), (it) => !("achieved" in it || "reason" in it));
    if ("reason" in proof) return proof;
    if (!("achieved" in proof)) return refused(proof);
    const commit = await this.commitProven(proof.achieved, message);
    const commands = [...new Set([...workItems(proof.achieved), ...others].map(({ verify }) => verify))];
    const failure = await checks.run(() => this.tryAfresh(commit, commands), Boolean);
    if (failure) return refused(failure);

    const outcome = await this.swap(tip, commit);
    if (outcome) return outcome;
    this.commit = commit;
    if (!this.isProjectGoal) await proof.store();
    supplies.passOn(goal.id, tip);
  }

  private get isProjectGoal(): boolean {
    return this.began.scope === "project";
  }

  /** Someone may have stopped or finished a project goal on the target meanwhile. */
  private async stopped(tip: string): Promise<Stall | undefined> {
    const { id, fleet: { target, backlog } } = this.checkout;
    if (!this.isProjectGoal) return undefined;
    const theirs = await backlog.summaryAt(tip, id);
    if (theirs?.execution === "active" || theirs?.lifecycle === this.began.lifecycle) return undefined;
    if (this.claim && !await this.claim.renew()) return DISPLACED;
    return stoppedElsewhere(id, theirs, `on ${target.name}`);
  }

  /** The checks of the goals that have landed since this one started, whether a fleet or a person landed them. */
  private async landedChecks(tip: string): Promise<LedgerItem[]> {
    const { fleet: { backlog }, goal: { goals }, branch: { work: { began } } } = this.checkout;
    if (tip === began) return [];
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

  /** On the target the work is one commit. On its own branch, people's commits stay beneath it. */
  private async commitProven(achieved: GoalRecord, message: string): Promise<string> {
    const { fleet, goal, branch } = this.checkout;
    const { top, options, signs } = fleet;
    const { base, parent, tree: open } = branch.work;
    const tree = this.isProjectGoal ? await withAchieved(fleet, goal, open, achieved) : open;
    const flags = signs ? ["-S"] : [];
    if (options.noLand) return branch.provenCommit(tree, message, flags);
    const format = "--format=Co-authored-by: %an <%ae>";
    const people = parent === base
      ? []
      : await lines(top, ["log", "--no-show-signature", "--no-merges", format, parent, `^${base}`]);
    return makeCommit(top, tree, message + sortedSet(people).map((line) => `${line}\n`).join(""), [
      "-p",
      base,
      ...flags,
    ]);
  }

  /** The gate saw the workplace. This sees the commit, as whoever checks it out will. */
  private async tryAfresh(commit: string, commands: readonly string[]): Promise<Setback | undefined> {
    const { fleet: { options, settings: { replay } }, goal } = this.checkout;
    if (!replay) return undefined;
    return await withLab({ root: goal.ws.root, commit }, async (lab) => {
      for (const [index, command] of commands.entries()) {
        const run = await lab.run(
          command,
          { after: commands.slice(0, index) },
          checkSettings(goal, options),
        );
        if (!isFailure(run)) continue;
        return {
          message: "A check fails in a fresh checkout",
          detail: fenced(`$ ${command}\n${run.output ?? ""}`),
        };
      }
    });
  }

  private async swap(from: string, to: string): Promise<Stall | "overtaken" | undefined> {
    const { claim, checkout: { fleet: { target }, branch } } = this;
    let complaint;
    for (let tried = 0; tried < SWAP_TRIES; tried++) {
      await sleep(0.2 * tried);
      complaint = await this.move(from, to);
      if (!complaint) return undefined;
      if (claim?.lost) return DISPLACED;
      if (await target.tip() !== from || await branch.isOvertaken()) return "overtaken";
    }
    const remedy = target.remote
      ? "Put that right and run again, or use --no-land"
      : "Commit or stash that, then run again";
    return this.blocked(complaint!, remedy);
  }

  /** Gives the complaint if nothing has moved. */
  private async move(from: string, to: string): Promise<string | undefined> {
    const { claim, checkout } = this;
    const { fleet: { top, target: { remote, branch: name }, options: { noLand } }, branch } = checkout;
    if (!remote) return noLand ? void await branch.moveTo(to) : advanceBranch(top, name, from, to);
    if (noLand) return await prePush(checkout, branch.change(to)) ?? branch.push(to, claim!);
    const changes = [
      { ref: `refs/heads/${name}`, from, to },
      ...branch.holdsPeoplesCommits ? [] : branch.change(),
    ];
    const complaint = await prePush(checkout, changes) ?? await claim!.release(changes);
    // The push may have gone through, and only its answer have been lost.
    return complaint && !await isAncestor(top, to, (await remote.fetched(name))!) ? complaint : undefined;
  }

  private blocked(complaint: string, hint: string): Stall {
    const message = `The work is proven, but cannot land on ${this.checkout.fleet.target.name}: ${complaint}`;
    return { reason: "LandingBlocked", message, hint };
  }
}
