// One goal's turn in a fleet: claim it, run it in its workplace, and then land its work or park it.
import type { RunResult, Setback } from "../../../gen/types.ts";
import { putClaim } from "../../backlog/claims.ts";
import { type Parked, stallTrailers } from "../../backlog/parked.ts";
import { type HeldClaim, takeClaim } from "../../backlog/remote-claims.ts";
import { readRun, writeRun } from "../../backlog/run-state.ts";
import { pinStart } from "../../gate/work/start.ts";
import type { Trailers } from "../../git/commits.ts";
import { gitFailure, gitList } from "../../git/git.ts";
import { changesBetween } from "../../git/trees.ts";
import { type GoalHandle, keyOf, updateGoal, withContext, withGoalInHints } from "../../record/context.ts";
import { type GoalRecord, withStatus } from "../../record/format/record.ts";
import { formatHeader } from "../../record/format/round.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { typeOf } from "../../record/format/terms.ts";
import { roundsOf } from "../../record/ledger.ts";
import { setState, wake } from "../../record/transitions/lifecycle.ts";
import { deliverReplies } from "../../review/answer.ts";
import { GoalError, THE_GOAL } from "../../system/errors.ts";
import { lstat } from "../../system/files.ts";
import { redact } from "../../system/secrets/leaks.ts";
import { listSome, oneLine } from "../../system/text.ts";
import type { Stall } from "../loop/next-step.ts";
import { confirmedCopyOf } from "../run/confirm.ts";
import { driveGoal, holdingGoal } from "../run/loop.ts";
import { IN_PLACE, type Surroundings } from "../run/runner.ts";
import type { RunSurvey } from "./backlog.ts";
import { Checkout } from "./checkout.ts";
import type { Fleet } from "./fleet.ts";
import { preCommit, prePush } from "./hooks.ts";
import { DISPLACED, Landing, stoppedElsewhere } from "./landing.ts";
import { recordFolder } from "./records.ts";
import { toolchainIn } from "./supplies.ts";

/** What a person wants of a goal's turn. With an errand, a goal gets a turn although its work waits for a person. */
export interface Errand {
  /** The agent is called with this, even if the checks pass. */
  setback?: Setback;
  replies?: Parked["replies"];
  /** The parked commit that the person saw. If the work is any other, the turn ends. */
  commit?: string;
  approval?: Surroundings["approval"];
}

/** Endings that do not trigger --notify: the user stopped the goal, or another worker took it. */
const NO_NEWS: readonly Stall["reason"][] = ["Interrupted", "Paused", "Closed", "Displaced"];
const LOOK_MS = 1000;
const RENEWALS_PER_CLAIM = 3;
const PUSH_TRIES = 3;

/** Whether an error says that someone else in this repository holds the goal. */
export function isTaken(error: unknown): boolean {
  return error instanceof GoalError && ["claimed", "run-in-progress"].includes(error.code);
}

function stallFrom({ context }: Fleet, error: unknown, reason: Stall["reason"] = "WorkerFailed"): Stall {
  const { code, message, hint } = context.ws.failure(error);
  return { reason: code === "interrupted" ? "Interrupted" : reason, message, hint };
}

/** Ends a goal outside its run, and tells `--notify`. */
async function endWith(fleet: Fleet, goalID: string, stall: Stall): Promise<RunResult> {
  const hint = stall.hint?.replaceAll(THE_GOAL, goalID);
  const result: RunResult = { goalID, outcome: "open", phase: "Stalled", ...stall, steps: 0, hint };
  if (!NO_NEWS.includes(stall.reason)) await fleet.supervisor.notify(fleet.context.ws, result);
  return result;
}

/** A record whose proof no longer counts, since its work is about to change. */
export function withoutProof(record: GoalRecord): GoalRecord {
  const open = setState(record, { outcome: "open", execution: "active" });
  return withStatus(open, { acceptedAttemptID: "", acceptedResultDigest: "", caveats: undefined });
}

class Turn {
  private readonly id: string;
  private readonly stop = new AbortController();
  private checkout!: Checkout;
  /** Says where an agent seems to have worked in place of its workplace. */
  private elsewhere = "";
  /** The commit of a workspace goal that landed just before a kill, so that its proof was not stored. */
  private landedAs?: string;

  constructor(
    private readonly fleet: Fleet,
    private readonly survey: RunSurvey,
    private readonly summary: GoalSummary,
    private readonly errand?: Errand,
    private readonly claim?: HeldClaim,
  ) {
    this.id = summary.id;
  }

  async take(slot: number): Promise<RunResult> {
    const { fleet, id, survey, stop } = this;
    const { context: { ws }, board, backlog, settings: { commitMessage = "{title}" } } = fleet;
    const observer = board.observerOf(id, AbortSignal.any([ws.system.interruption(), stop.signal]));
    const record = await backlog.read(survey, id);
    const fields = { id, title: oneLine(this.summary.title), type: typeOf(record) };
    const message = commitMessage.replace(
      /\{(id|title|type)\}/g,
      (_, key: keyof typeof fields) => fields[key],
    );
    const system = {
      ...ws.system,
      ...observer,
      overrides: { GOAL_SLOT: String(slot), GIT_CEILING_DIRECTORIES: fleet.folder },
    };
    const checkout = this.checkout = new Checkout(fleet, id, survey.tip, system, message.split("\n")[0]);
    const timers = this.watch();
    try {
      observer.progress("Making its workplace");
      const stall = await this.prepare().catch((error) => stallFrom(fleet, error, "SetupFailed"));
      if (stall && !(checkout.workplace.isReady && checkout.goal)) return await this.giveUp(stall);

      const { landedAs } = this;
      const landing = new Landing(checkout, this.summary, message, this.claim);
      const result = await (stall ? endWith(fleet, id, stall) : this.drive(landedAs ? undefined : landing))
        .catch((error) => endWith(fleet, id, stallFrom(fleet, error)))
        .finally(() => checkout.goal.home.close());
      // Opening a context moves any notes that a sandboxed agent left in `.goal/` into the home.
      await withContext(checkout.goal.ws, () => {});
      if (landing.commit) return await this.close(result, fleet.options.noLand ? undefined : landing.commit);
      if (landedAs) return result.phase === "Converged" ? await this.close(result, landedAs) : result;
      return await this.park(this.adapted(result));
    } finally {
      timers.forEach((timer) => clearInterval(timer));
      board.show(id);
    }
  }

  /** Opens the workplace on the work so far, from the target as it is now. */
  private async prepare(): Promise<Stall | undefined> {
    const { checkout, errand, fleet, survey } = this;
    const { branch, workplace, supplies } = checkout;
    const parked = survey.parked.get(this.id);
    const isFresh = !await branch.locate() && !parked;
    if (this.summary.scope === "workspace") this.landedAs = await branch.landedAs(survey.tip);
    if (parked?.replies.length) checkout.pending = { "Goal-Replies": JSON.stringify(parked.replies) };
    await checkout.open();
    const { goal } = checkout;
    putClaim(goal, { by: "goal run", run: true });
    if (errand?.commit && (await changesBetween(fleet.top, errand.commit, branch.work.tree)).length > 0) {
      return {
        reason: "ReviewNeeded",
        message: "The work has changed since it was shown",
        hint: `See it with \`goal review ${THE_GOAL}\``,
      };
    }
    if (errand?.approval) checkout.approved = parked?.large ?? [];
    const confirmed = confirmedCopyOf(goal);
    if (isFresh && confirmed.value) confirmed.update({ agentMayHaveEdited: undefined });
    const record = await goal.goals.read(goal.id).catch(() => undefined);
    if (record?.goal.status.outcome === "achieved" && !confirmed.value?.closedByAgent) {
      await updateGoal(goal, {}, withoutProof);
    }

    const stall = this.landedAs
      ? void await pinStart(goal, branch.work.base)
      : await checkout.catchUp(survey.tip);
    if (stall) return stall;
    const conflicts = await checkout.conflicts();
    const { failure } = supplies.isStale ? await checkout.purify().finally(() => supplies.bringBack()) : {};
    // If the setup command fails on earlier work, or on its conflicts, the agent can mend that.
    if (failure && (failure.code !== "run-stalled" || branch.commit === branch.work.base)) throw failure;
    workplace.markReady();
    Object.assign(goal.ws.system.overrides!, toolchainIn(fleet, workplace.path));

    // The branch's copy of a project goal may still be stalled. The target's copy is active, so wake this one.
    if (errand || this.summary.scope === "project") {
      await updateGoal(goal, {}, (it) => it.goal.status.outcome === "open" ? wake(it) : it);
    }
    await deliverReplies(goal, [...parked?.replies ?? [], ...errand?.replies ?? []]);
    checkout.pending = {};
    await this.tell(
      [errand?.setback, conflicts, failure && { message: failure.message }],
      !!errand?.approval,
    );
  }

  /** Leaves setbacks for the goal's next agent, after those that it has unless they are `settled`. */
  private async tell(setbacks: (Setback | undefined)[], settled = false): Promise<void> {
    const { goal } = this.checkout;
    if (!settled && !setbacks.some(Boolean)) return;
    const record = await goal.goals.read(goal.id);
    const run = readRun(goal.home, keyOf(goal), record.goal) ?? { phase: "Building", steps: 0 };
    const all = [settled ? undefined : run.setback, ...setbacks].filter((it) => !!it);
    const [message, detail] = (["message", "detail"] as const).map((
      key,
    ) => [...new Set(all.flatMap((it) => it[key] ?? []))]);
    const setback = all.length > 0
      ? { message: message.join(". "), detail: detail.join("\n\n") || undefined }
      : undefined;
    writeRun(goal.home, keyOf(goal), record.goal, { ...run, setback, job: settled ? undefined : run.job });
  }

  /** Without a `landing`, the work is on the target already, and only its proof is stored. */
  private drive(landing?: Landing): Promise<RunResult> {
    const { options, supervisor, checks } = this.fleet;
    return withGoalInHints(
      this.checkout.goal,
      (goal) =>
        driveGoal(goal, landing ? options : { ...options, maxSteps: 0 }, supervisor, {
          conclude: (landing ?? IN_PLACE).conclude,
          approval: this.errand?.approval,
          checking: (run, failed) => checks.run(run, failed),
          building: (call) => this.build(call),
        }),
    );
  }

  private async build<T>(call: () => Promise<T>): Promise<T> {
    const { checkout, fleet } = this;
    const [before, began] = [checkout.branch.work.tree, Date.now()];
    const overrides = checkout.goal.ws.system.overrides!;
    overrides.GIT_CONFIG_GLOBAL = checkout.workplace.globalSettings();
    const answer = await call().finally(() => delete overrides.GIT_CONFIG_GLOBAL);
    await checkout.save();
    const changes = await changesBetween(fleet.top, before, checkout.branch.work.tree, [
      `:!${recordFolder(fleet)}`,
    ]);
    const files = changes.length + checkout.held.length > 0 ? [] : await touchedAfter(fleet.top, began);
    this.elsewhere = files.length === 0
      ? ""
      : `The agent changed nothing in its workplace, but these changed in your own checkout meanwhile: ${
        listSome(files)
      }`;
    if (this.elsewhere) checkout.goal.ws.system.warn(this.elsewhere);
    return answer;
  }

  /** Renews the claim, and stops the turn if it is lost or the user stops a project goal in their own tree. */
  private watch(): ReturnType<typeof setInterval>[] {
    const { fleet: { context: { ws, goals }, claimant }, id, claim, stop } = this;
    let wasActive = false;
    async function look(): Promise<void> {
      const [own] = (await goals.list({ only: [id] })).goals;
      wasActive ||= own?.execution === "active";
      if (
        !wasActive || own?.scope !== "project" || own.execution === "active" || own.outcome === "achieved"
      ) return;
      stop.abort(stoppedElsewhere(id, own, "in your own tree"));
    }
    const renew = () => claim!.renew().then(() => claim!.lost ? stop.abort(DISPLACED) : undefined);
    const safely = (action: () => Promise<void>) =>
      action().catch(({ message }) => ws.system.warn(`${id}: ${message}`));
    safely(look);
    const timers = [setInterval(safely, LOOK_MS, look)];
    return claim
      ? [...timers, setInterval(safely, claimant.seconds * 1000 / RENEWALS_PER_CLAIM, renew)]
      : timers;
  }

  /** A run's result, as it is for work that lies on the goal's branch. */
  private adapted(result: RunResult): RunResult {
    const { id, stop, elsewhere, errand } = this;
    const { reason, question, message } = result;
    if (reason === "Interrupted") return { ...result, ...stop.signal.reason };
    if (result.phase === "Converged") {
      const forged = "The record on the goal's branch says achieved, but no run proved it for landing";
      return {
        ...result,
        outcome: "open",
        phase: "Stalled",
        reason: "LandingBlocked",
        message: forged,
        hint: "Run again",
      };
    }
    if (errand?.approval && reason === "BudgetExhausted") {
      const why = /Last: (.*)/s.exec(message!)?.[1] ?? "A check fails";
      return {
        ...result,
        message: why,
        hint: `Have an agent mend that: \`goal run ${id} --jobs 1\``,
      };
    }
    const hint = question
      ? `Answer with \`goal reply ${id} --message TEXT\`, then run again`
      : reason === "ReviewNeeded"
      ? `See the work with \`goal review ${id}\`, and land it with \`goal approve ${id}\``
      : result.hint;
    return { ...result, hint, message: [message, elsewhere].filter(Boolean).join(". ") };
  }

  /** Ends a turn in which no agent could start. */
  private async giveUp(stall: Stall): Promise<RunResult> {
    const { fleet, id, checkout: { workplace, branch } } = this;
    if (!workplace.isReady && branch.work) {
      await workplace.remove();
      if (branch.commit === branch.work.base) await branch.delete();
    }
    return endWith(fleet, id, stall);
  }

  /** Commits the work with the reason why it stopped, and pushes it if there is a remote. */
  private async park(result: RunResult): Promise<RunResult> {
    const { fleet, checkout, claim } = this;
    const { branch, goal: { ws } } = checkout;
    ws.system.say(`Stopped: ${result.reason}. The work is on ${branch.name}`);
    await checkout.save();
    const [message, question] = await Promise.all(
      [result.message, result.question].map((it) => it && redact(it, ws.root)),
    );
    const large = checkout.held.filter(({ reason }) => reason === "large").map(({ path }) => path);
    const trailers = {
      ...stallTrailers({ ...result, message, question }, this.summary.version, large),
      "Goal-Remote": fleet.target.remote?.name,
      // Whoever reviews it in another clone has none of our rounds.
      "Goal-Round": claim && result.reason === "ReviewNeeded" ? await lastRoundOf(checkout.goal) : undefined,
    };
    const complaint = claim && !claim.lost
      ? await this.push(claim, trailers)
      : void await checkout.save({ trailers });
    if (branch.conflicts.length > 0) await this.tell([await checkout.conflicts()]);
    // A Pod's clone is deleted with it, so fail and let Kubernetes retry, and do not just warn.
    if (complaint && fleet.options.worker) throw gitFailure("push", complaint);
    if (complaint) {
      ws.system.warn(`The work is in this clone only, as ${branch.name} could not be pushed: ${complaint}`);
    }
    if (checkout.held.length > 0) {
      const place = fleet.context.ws.relative(checkout.workplace.path);
      ws.system.warn(
        `Not committed, and still in ${place}: ${listSome(checkout.held.map(({ path }) => path))}`,
      );
    }
    if (!await checkout.holdsMore()) await checkout.close();
    return { ...result, branch: branch.name };
  }

  /** Gives the complaint of a hook or of the remote. If a person has pushed meanwhile, it builds on that. */
  private async push(claim: HeldClaim, trailers: Trailers): Promise<string | undefined> {
    const { checkout, checkout: { branch } } = this;
    const refusal = await preCommit(checkout);
    for (let tries = 1;; tries++) {
      await checkout.save({ trailers });
      const complaint = refusal ?? await prePush(checkout, branch.change(branch.commit))
        ?? await branch.push(branch.commit!, claim);
      if (!complaint || claim.lost || tries === PUSH_TRIES || !await branch.isOvertaken()) return complaint;
    }
  }

  /** Clears up after a goal that has landed as `commit`, or with `--no-land` has been proven. */
  private async close(result: RunResult, commit?: string): Promise<RunResult> {
    const { fleet: { context: { ws }, target }, checkout, id } = this;
    const { branch } = checkout;
    ws.system.say(commit ? `Landed ${id} on ${target.name}` : `Proved ${id} on ${branch.name}`);
    await checkout.close();
    if (!commit) return { ...result, branch: branch.name };
    const isDeleted = !branch.holdsPeoplesCommits && await branch.delete().then(() => true, () => false);
    if (!isDeleted) ws.system.say(`${branch.name} is kept, since it holds commits that people made`);
    return { ...result, commit };
  }
}

async function lastRoundOf(goal: GoalHandle): Promise<string | undefined> {
  const { path: _path, here: _here, ...round } = roundsOf(goal, await goal.goals.read(goal.id)).at(-1) ?? {};
  return "checks" in round ? formatHeader(round).trim() : undefined;
}

/** The uncommitted files of a checkout that were written or removed after a time. */
async function touchedAfter(top: string, time: number): Promise<string[]> {
  const files = (await gitList(top, ["status", "-z", "--no-renames", "--untracked-files=all"])).map((it) =>
    it.slice(3)
  );
  const infoOf = (file: string) => lstat(`${top}/${file}`) ?? lstat(`${top}/${file}`.replace(/[^/]*$/, ""));
  return files.filter((file) => (infoOf(file)?.mtime?.getTime() ?? 0) >= time);
}

/** Gives nothing if someone else has the goal, or it is no longer wanted once it has been claimed. */
export async function takeTurn(
  fleet: Fleet,
  id: string,
  slot: number,
  isWanted: (survey: RunSurvey) => boolean,
  errand?: Errand,
): Promise<RunResult | undefined> {
  const { context, target: { remote }, claimant, backlog } = fleet;
  try {
    return await holdingGoal({ ...context, id }, async () => {
      const claim = remote && await takeClaim(remote, id, claimant);
      if (remote && !claim) return undefined;
      try {
        const survey = await backlog.survey();
        return isWanted(survey)
          ? await new Turn(fleet, survey, survey.goal(id)!, errand, claim).take(slot)
          : undefined;
      } finally {
        // A claim that cannot be given back expires.
        await claim?.release().catch(() => {});
      }
    });
  } catch (error) {
    return isTaken(error) ? undefined : endWith(fleet, id, stallFrom(fleet, error));
  }
}
