// `goal run --pr`: a fleet whose goals end as pull requests. Before the fleet starts, what happened on the forge
// becomes errands. After a goal's turn, its pull request is made to describe its branch.
import type { RunResult, RunResults } from "../../../gen/types.ts";
import { baseOf, goalBranch, hasLanded, type Parked } from "../../backlog/parked.ts";
import { commitOf, goalRefs, lines } from "../../git/commits.ts";
import { updateGoal } from "../../record/context.ts";
import { unapproved } from "../../record/format/approvals.ts";
import { caveatsOf } from "../../record/format/caveats.ts";
import { continuation } from "../../record/format/continuation.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { suspend, unpause } from "../../record/transitions/lifecycle.ts";
import { isProjectGoal, readReview } from "../../review/review.ts";
import { instantKey } from "../../system/clock.ts";
import { redact } from "../../system/secrets/leaks.ts";
import { clip, sortedBy, sortedSet } from "../../system/text.ts";
import type { RunSurvey } from "../fleet/backlog.ts";
import type { Fleet } from "../fleet/fleet.ts";
import { type Delivery, dropBranch } from "../fleet/run.ts";
import { type Errand, withoutProof } from "../fleet/turn.ts";
import type { Forge, PullRequest } from "./forge.ts";
import { GitHub } from "./github.ts";
import { type Action, isSettled, memoAfter, memoIn, nextAction, withOurPart } from "./rules.ts";
import { bodyOf, closedReason, jobSetback, newsOf, replyOf } from "./wording.ts";

/** A goal beside its pull request. */
interface Sighting {
  id: string;
  /** The copy that goes with its work. */
  record: GoalRecord;
  parked?: Parked;
  pull?: PullRequest;
  action: Action;
}

const STALLED = { outcome: "open", phase: "Stalled" } as const;
const LONGEST_TITLE = 250;
const ANSWER_THERE = "Answer on the pull request, with a comment or an approval, then run again";

/** When the goal was made, or a person last told it to go on other than through this pull request. */
function wantedSince(record: GoalRecord, parked: Parked | undefined, pull: PullRequest): string {
  const isUnpaused = record.goal.status.execution !== "paused";
  const words = continuation(record).notes.filter(({ text }) =>
    text.includes(closedReason(pull)) ? isUnpaused : text.startsWith("Reply: ") && !text.includes(pull.url)
  );
  const times = [...words.map(({ at }) => at), ...parked?.replies.length ? [parked.since] : []];
  return sortedBy([record.goal.metadata.creationTimestamp, ...times], instantKey).at(-1)!;
}

export class PullRequests implements Delivery {
  private fleet!: Fleet;
  private forge!: Forge;
  /** The goals that this run is about. */
  private chosen: readonly string[] = [];
  private readonly first = new Map<string, Sighting>();
  private readonly errands = new Map<string, Errand>();
  private readonly leftAlone = new Map<string, string>();

  async begin(fleet: Fleet, only?: string) {
    const { top, context: { ws } } = this.fleet = fleet;
    const { name, url, branch } = fleet.target.remote!;
    this.forge = new GitHub(ws.system, [...await lines(top, ["config", `remote.${name}.url`]), url], branch);
    const first = await this.choose(only);

    // Every branch is looked at, chosen or not, since a merge or a closing decides whether other goals may start.
    const branches = await Promise.all(
      ["refs/heads", `refs/remotes/${name}`].map((it) => goalRefs(top, `${it}/goal`)),
    );
    for (const id of sortedSet(branches.flat().map(({ goalID }) => goalID))) await this.hear(first, id);
    const survey = this.first.size > 0 ? await this.choose(only) : first;
    for (const id of this.chosen.filter((it) => !this.first.has(it))) {
      const goal = survey.goal(id);
      if (goal?.outcome === "open" && !survey.standings.obstacle(goal)) await this.hear(survey, id);
    }
    return { errands: this.errands, leftAlone: this.leftAlone };
  }

  async ended(result: RunResult): Promise<RunResult> {
    const { backlog, context: { ws } } = this.fleet;
    try {
      const survey = await backlog.survey();
      const now = await this.look(survey, result.goalID);
      if (now.action.kind === "closed") return { ...result, ...await this.pause(now) };
      const { action, parked } = this.first.get(now.id) ?? {};
      const isDone = isSettled(result.reason || "Proven") && now.parked?.commit !== parked?.commit;
      const pullRequest = await this.publish(survey, now, isDone ? action : undefined);
      return { ...result, pullRequest, ...pullRequest && isDone && result.reason && { hint: ANSWER_THERE } };
    } catch (error) {
      const { message, hint } = ws.failure(error);
      return { ...result, ...STALLED, reason: "LandingBlocked", message, hint };
    }
  }

  /** A goal that had no turn is reported as its pull request stands. A kill may have kept that from being opened. */
  async finished({ goals, skipped, whySkipped, ...rest }: RunResults): Promise<RunResults> {
    const survey = await this.fleet.backlog.survey();
    const idle = this.chosen.filter((id) =>
      !goals.some(({ goalID }) => goalID === id) && !survey.claims.has(id)
    );
    const standing: RunResult[] = [];
    for (const seen of idle.flatMap((id) => this.first.get(id) ?? [])) {
      const result = await this.standing(survey, seen);
      if (result) standing.push(result);
    }
    const left = skipped.filter((id) => !standing.some(({ goalID }) => goalID === id));
    return {
      ...rest,
      goals: [...goals, ...standing],
      skipped: left,
      whySkipped: Object.fromEntries(left.map((id) => [id, whySkipped![id]])),
    };
  }

  /** Looks at the backlog, and adds the goals that are open there and pass the filters. */
  private async choose(only?: string): Promise<RunSurvey> {
    const { first, asked, leftAlone } = await this.fleet.backlog.agenda(this.fleet.options, only);
    this.chosen = sortedSet([...this.chosen, ...asked.filter((id) => !leftAlone.has(id))]);
    return first;
  }

  private async look(survey: RunSurvey, id: string): Promise<Sighting> {
    const { top, backlog } = this.fleet;
    const parked = survey.parked.get(id);
    const [record, pull] = await Promise.all([
      backlog.read({ ...survey, tip: parked?.commit ?? survey.tip }, id).catch(() =>
        backlog.read(survey, id)
      ),
      this.forge.find(goalBranch(id)),
    ]);
    // Some maintainers put the work on the target themselves, and then close the pull request.
    if (pull?.state === "closed" && !parked && memoIn(pull.body).reason === "Proven") {
      const proven = { goalID: id, commit: pull.head, time: "", trailers: { Goal: id } };
      if (await commitOf(top, pull.head) && await hasLanded(top, proven, survey.tip)) pull.state = "merged";
    }
    const { scope, version, execution } = survey.goal(id)!;
    const action = nextAction(pull, {
      isAnswered: scope === "project" ? parked?.version !== version : execution === "active",
      work: parked,
      wantedSince: pull ? wantedSince(record, parked, pull) : "",
      hasUnapprovedCaveats: unapproved(caveatsOf(record), record.goal).length > 0,
    });
    return { id, record, parked, pull, action };
  }

  /** Does what the goal's pull request asks, or leaves it as an errand for the goal's turn. */
  private async hear(survey: RunSurvey, id: string): Promise<void> {
    const { fleet, errands } = this;
    const summary = survey.goal(id);
    if (!summary) return;
    fleet.context.ws.system.progress(`Reading the pull request of ${id}`);
    const seen = await this.look(survey, id);
    const { record, pull, action } = seen;
    const isLocal = summary.scope === "workspace";
    this.first.set(id, seen);
    if (action.kind === "merged") {
      await dropBranch(fleet, id, pull!.head);
      // Whoever merged unproven work has accepted it. The goal's turn, if it is still open, records that.
      if (isLocal || memoIn(pull!.body).reason !== "Proven") {
        errands.set(id, { approval: { approvedBy: pull!.mergedBy ?? pull!.url, despite: "It was merged" } });
      }
    }
    if (!this.chosen.includes(id) && action.kind !== "closed") return;
    if (action.kind === "closed") this.leftAlone.set(id, (await this.pause(seen)).message);
    if (action.kind === "wait") this.leftAlone.set(id, action.why);
    if (action.kind === "approve") {
      errands.set(id, {
        commit: pull!.head,
        approval: { approvedBy: action.by, despite: "A person accepted it" },
      });
    }
    if (action.kind === "reply") {
      const { root } = fleet.context.ws;
      const replies = await Promise.all(action.comments.map((comment) => replyOf(comment, root)));
      errands.set(id, { replies, setback: await jobSetback(action.jobs, root) });
    }
    const { blocker } = continuation(record);
    if (isLocal && pull?.state === "open" && summary.execution === "paused" && blocker?.includes(pull.url)) {
      await updateGoal({ ...fleet.context, id }, {}, unpause);
    }
  }

  /** A project goal's record lies on the target, which is not ours to write. Its closed pull request is its pause. */
  private async pause({ id, record, pull }: Sighting) {
    const { context, target: { remote } } = this.fleet;
    const reason = closedReason(pull!);
    const { outcome, execution } = record.goal.status;
    const isLocal = !isProjectGoal({ ...context, id });
    if (isLocal && (outcome === "achieved" || outcome === "open" && execution !== "paused")) {
      await updateGoal(
        { ...context, id },
        {},
        (current, moment) =>
          suspend(outcome === "open" ? current : withoutProof(current), { as: "paused", reason }, moment),
      );
    }
    return {
      ...STALLED,
      reason: "Paused" as const,
      pullRequest: pull!.url,
      message: `The goal is paused. ${reason}`,
      hint: `Reopen it, or ask for another with \`goal reply ${id} --remote ${remote!.name} --message TEXT\``,
    };
  }

  private async standing(survey: RunSurvey, seen: Sighting): Promise<RunResult | undefined> {
    const { id: goalID, parked, pull, action } = seen;
    const proven = { goalID, outcome: "achieved", phase: "Converged", reason: "", steps: 0 } as const;
    if (survey.goal(goalID)?.outcome === "achieved") return { ...proven, pullRequest: pull?.url };
    if (action.kind === "closed") return { goalID, steps: 0, ...await this.pause(seen) };
    // Another run may have had the goal meanwhile.
    if (!parked || parked.commit !== survey.parked.get(goalID)?.commit) return undefined;
    const pullRequest = await this.publish(survey, seen);
    const { reason, branch, message, question, steps } = parked;
    if (!pullRequest || !isSettled(reason) || this.errands.has(goalID)) return undefined;
    if (reason === "Proven" && action.kind !== "wait") return { ...proven, branch, pullRequest };
    const stall = reason === "Proven"
      ? { reason: "NoProgress" as const, message: this.leftAlone.get(goalID) }
      : { reason, message, question };
    return { ...STALLED, ...stall, goalID, hint: ANSWER_THERE, steps, branch, pullRequest };
  }

  /** Opens the pull request, or brings it up to date, and gives its address. `done` is what the goal's turn has done. */
  private async publish(survey: RunSurvey, seen: Sighting, done?: Action): Promise<string | undefined> {
    const { top, context, target: { remote } } = this.fleet;
    const { id, record, parked } = seen;
    const pull = seen.pull?.state === "open" ? seen.pull : undefined;
    if (!parked || parked.commit !== await remote!.fetched(parked.branch)) return pull?.url;
    const { commit, reason, branch } = parked;
    if (!pull && (reason === "Interrupted" || survey.goal(id)?.outcome !== "open")) return undefined;

    const before = memoIn(pull?.body);
    const memo = { ...memoAfter(before, done), commit, reason };
    if (pull && JSON.stringify(memo) === JSON.stringify(before)) return pull.url;

    const commits = { base: await baseOf(top, commit, survey.tip), tip: commit, parked };
    const review = await readReview({ goal: { ...context, id }, record, survey, commits });
    // A run that could not start, as when its agent is down, has nothing to show.
    if (!pull && !isSettled(reason) && review.files.length === 0) return undefined;
    const [subject] = await lines(top, ["log", "-1", "--no-show-signature", "--format=%s", commit]);
    const description = {
      title: clip(subject, LONGEST_TITLE),
      body: withOurPart(pull?.body, memo, await redact(bodyOf(review, record, parked), context.ws.root)),
      // A person may have made a draft of proven work, or the reverse.
      isDraft: pull && reason === before.reason ? pull.isDraft : reason !== "Proven",
    };
    if (!pull) return await this.forge.open(branch, description);
    const isNews = reason !== before.reason || memo.heard.length > before.heard.length;
    await this.forge.update(pull, description, isNews ? newsOf(review, parked) : undefined);
    return pull.url;
  }
}
