// How a person answers a review: by approving the work, or with a reply for the agent.
import { contract as reviewed } from "../../gen/records/reviewed.ts";
import type { ApprovedGoal, GoalReview, Inbox, Reply } from "../../gen/types.ts";
import { agentName, authorOf, gitIdentity, takeLease } from "../backlog/claims.ts";
import { OUR_NAME, type Parked } from "../backlog/parked.ts";
import { Remote } from "../backlog/remote.ts";
import { readRun, REPLIED, writeRun } from "../backlog/run-state.ts";
import { parentGoal } from "../backlog/select.ts";
import { finishHere } from "../gate/finish.ts";
import { judgeGoal } from "../gate/gate.ts";
import { reopenGoal } from "../gate/terms/supersede.ts";
import { goalItems } from "../gate/verify.ts";
import { advanceBranch } from "../git/branch.ts";
import { commitMessage, commitOf, goalRefs, makeCommit } from "../git/commits.ts";
import { gitFailure } from "../git/git.ts";
import { type Context, type GoalHandle, keyOf, updateGoal } from "../record/context.ts";
import { approvalCriteria, approvalsOf, approve } from "../record/format/approvals.ts";
import { caveatsOf } from "../record/format/caveats.ts";
import { acceptingRound } from "../record/format/integrity.ts";
import { type GoalRecord, referenceTo } from "../record/format/record.ts";
import { requireOpen } from "../record/transitions/guards.ts";
import { note, unpause } from "../record/transitions/lifecycle.ts";
import { readTree } from "../record/tree/tree.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { nonBlank } from "../system/formats/validate.ts";
import { holding } from "../system/locks.ts";
import { redact } from "../system/secrets/leaks.ts";
import { compare } from "../system/text.ts";
import { findSubject, isProjectGoal, readReview, reviewJudged, type Subject } from "./review.ts";
import { statusOf, summaryOf, surveyOf } from "./status.ts";

// What a person has been shown.

export const isAgent = ({ ws: { system } }: Context): boolean =>
  !!(agentName(system) || system.env("GOAL_DIR"));

const shownName = (goal: GoalHandle): string => `reviewed/${keyOf(goal)}.json`;
const versionOf = ({ work }: GoalReview): string => work.commit ?? work.tree ?? "";

function markShown(context: Context, name: string, shown: string[]): void {
  if (!isAgent(context)) context.home.writeCache(name, JSON.stringify({ shown }));
}

/** Reads a review for a person, and remembers which work they saw. */
export async function showReview(subject: Subject): Promise<GoalReview> {
  const review = await readReview(subject);
  markShown(subject.goal, shownName(subject.goal), [versionOf(review)]);
  return review;
}

const MOST_LISTED = 100;

/** It goes by the goals that were listed before and not by time, since work that was fetched may be older. */
export async function readInbox(context: Context, remote?: string): Promise<Inbox> {
  const { home, goals } = context;
  const found = await surveyOf(context, remote);
  const { needsYou, totals } = await statusOf(context, found, MOST_LISTED);
  const seen = new Set(home.read("reviewed.json", reviewed)?.shown);
  const news = found.goals.filter(({ id, outcome, imported, version }) =>
    outcome === "achieved" && !seen.has(goals.key(id)) && !found.facts.parked?.has(id)
    && imported?.version !== version
  );
  const landed = [];
  for (const { id, title } of news.slice(0, MOST_LISTED)) {
    const record = await goals.read(id, { toShow: true }).catch(() => undefined);
    const at = record?.goal.status.observedAt ?? "";
    landed.push({ at, goalID: id, title, summary: record && summaryOf(acceptingRound(record)) });
  }
  markShown(context, "reviewed.json", [...seen, ...news.map(({ id }) => goals.key(id))]);
  return {
    landed: landed.sort((a, b) => compare(b.at, a.at)).map(({ at: _, ...goal }) => goal),
    needsYou,
    totals: { landed: news.length, needsYou: totals.needsYou },
  };
}

// Approval. It stops a careless agent, but not one that edits the record by hand.

/** What a person's word adds to a finish. */
export interface Word {
  approvedBy: string;
  despite?: string;
  timeout: number;
}

export interface Approver {
  /** Shows the review and asks. `seen` says whether `goal review` last showed this very work, or other work. */
  ask(review: GoalReview, by: string, seen?: "same" | "other"): Promise<boolean>;
  /** Finishes and lands the parked commit, and gives the commit that it landed as. */
  land(subject: Subject, word: Word): Promise<string | undefined>;
}

function notAPerson(cause: string): GoalError {
  return new GoalError(
    "approval-needed",
    `Only a person can approve, and ${cause}`,
    `Ask a person to run \`goal approve ${THE_GOAL}\` in their own terminal`,
  );
}

/** Refuses unless a person is there, and there is something for them to decide. Gives their git identity. */
async function approverFor({ goal, record, commits }: Subject, review: GoalReview): Promise<string> {
  const { outcome, execution } = record.goal.status;
  if (isAgent(goal)) throw notAPerson("this is an agent's shell or a check");
  if (outcome !== "achieved") requireOpen(record);
  const isAsked = outcome === "open"
    && (execution !== "active" || review.summary || review.files.length + review.criteria.length > 0);
  if (!isAsked && !commits?.parked && review.caveats.every(({ approvedBy }) => approvedBy)) {
    const hint = `See it with \`goal review ${THE_GOAL}\``;
    throw new GoalError("invalid-transition", `"${goal.id}" has nothing that awaits approval`, hint);
  }
  if (!Deno.stdin.isTerminal()) throw notAPerson("there is no terminal");
  if (review.work.worktree) {
    const hint = `Run \`goal approve ${THE_GOAL}\` there`;
    throw new GoalError("claimed", `The work is still going on in ${review.work.worktree}`, hint);
  }
  const by = await gitIdentity(goal.ws);
  if (by) return by;
  const hint = "Set user.name and user.email with `git config`";
  throw new GoalError("usage", "An approval records your git identity, and git has none", hint);
}

function approved(record: GoalRecord, rest?: Partial<ApprovedGoal>): ApprovedGoal {
  return { ...referenceTo(record), approval: approvalsOf(record.goal).at(-1)!, ...rest };
}

export async function approveGoal(
  subject: Subject,
  approver: Approver,
  timeout: number,
): Promise<ApprovedGoal> {
  const { goal, record, commits, remote } = subject;
  const stored = await readReview(subject);
  const by = await approverFor(subject, stored);
  const isInTree = stored.work.place === "tree";
  // The gate goes first, so that the person sees what it finds.
  const judgement = isInTree && (await goalItems(goal, record)).length > 0
    ? await judgeGoal(goal, record, { timeout })
    : undefined;
  const review = judgement?.work ? await reviewJudged(goal, record, judgement) : stored;
  const [shown] = goal.home.read(shownName(goal), reviewed)?.shown ?? [];
  if (!await approver.ask(review, by, shown ? shown === versionOf(review) ? "same" : "other" : undefined)) {
    throw new GoalError("approval-needed", `"${goal.id}" was not approved`, "Nothing was changed");
  }
  // What the gate has yet to find was not shown, and so is not accepted.
  const word = { timeout, approvedBy: by, despite: review.summary && "A person accepted it" };
  if (commits?.parked) {
    const commit = await approver.land(subject, word);
    return approved((await findSubject(goal, { goal: goal.id, remote })).record, { commit });
  }

  const { tree } = review.work;
  if (isInTree && tree !== (await readTree(goal.ws.root)).fingerprint) {
    const hint = `Run \`goal approve ${THE_GOAL}\` again`;
    throw new GoalError("tree-unstable", "Files changed while you were reading", hint);
  }
  // A write fails if the goal has changed since it was shown.
  const unchanged = { expectedResourceVersion: record.goal.metadata.resourceVersion };
  const finished = isInTree ? await finishHere(goal, { ...word, ...unchanged, judgement }) : undefined;
  if (finished && "record" in finished) return approved(finished.record);
  const caveats = caveatsOf(record);
  if (finished && caveats.length + approvalCriteria(record).length === 0) throw finished.refusal;
  const signed = await updateGoal(
    goal,
    unchanged,
    (current, moment) => approve(current, { by, tree, caveats }, moment),
  );
  return approved(signed, { unfinished: finished?.refusal.message });
}

// Replies.

type Message = Parked["replies"][number];

/** Notes a reply in the record, wakes the goal, and has the next run call the agent with it. */
async function deliver(goal: GoalHandle, { message, author }: Message): Promise<void> {
  const draft = { message: `Reply: ${message}`, author, pin: true };
  const record = await updateGoal(goal, {}, (current, moment) => note(unpause(current), draft, moment));
  const run = readRun(goal.home, keyOf(goal), record.goal) ?? { phase: "Building", steps: 0 };
  const detail = [run.setback?.message === REPLIED && run.setback.detail, message].filter(Boolean).join(
    "\n\n",
  );
  writeRun(goal.home, keyOf(goal), record.goal, { ...run, setback: { message: REPLIED, detail } });
}

/** Delivers the replies that wait on a parked branch. `goal` is the copy in the workplace that takes the work up. */
export async function deliverReplies(goal: GoalHandle, replies: readonly Message[]): Promise<void> {
  for (const reply of replies) await deliver(goal, reply);
}

/** Marks parked work as answered, with an empty commit that carries the replies that its record has yet to get. */
async function replyOnBranch({ goal: { ws, id }, remote }: Subject, parked: Parked, replies: Message[]) {
  const { branch, commit: from } = parked;
  const [{ trailers }] = (await goalRefs(ws.root, remote ? `refs/remotes/${remote}/goal` : "refs/heads/goal"))
    .filter(({ goalID }) => goalID === id);
  const message = commitMessage(`Reply to ${id}`, {
    ...trailers,
    "Goal": undefined,
    "Goal-Question": undefined,
    "Goal-Round": undefined,
    // The next run takes the work up again, as after Ctrl-C.
    "Goal-Stalled": "Interrupted",
    "Goal-Message": REPLIED,
    "Goal-Replies": JSON.stringify([...parked.replies, ...replies]),
  });
  const to = await makeCommit(ws.root, `${from}^{tree}`, message, ["-p", from], OUR_NAME);
  const ref = `refs/heads/${branch}`;
  const complaint = remote && await (await Remote.open(ws.root, remote, branch)).push([{ ref, from, to }])
    || await commitOf(ws.root, ref) === from && await advanceBranch(ws.root, branch, from, to);
  if (complaint) throw gitFailure(remote ? "push" : "update-ref", complaint);
}

export async function replyTo(subject: Subject, text: string, by?: string): Promise<Reply> {
  const { goal, record, commits } = subject;
  if (goal.ws.system.env("GOAL_PHASE") && parentGoal(goal)?.id === goal.id) {
    const hint = "Ask with `goal pause --as blocked --reason TEXT`, and leave the answer to a person";
    throw new GoalError("run-in-progress", "An agent may not reply to the goal that it is working on", hint);
  }
  const message = await redact(nonBlank(text, "--message"), goal.ws.root);
  const reply = { message, author: await authorOf(goal, by) };
  const parked = commits?.parked;
  if (record.goal.status.outcome === "achieved" && !parked) {
    const { goalID } = await reopenGoal(goal, { reason: message });
    await deliver({ ...goal, id: goalID }, reply);
    return {
      goalID,
      reopened: goal.id,
      folder: isProjectGoal(goal) ? goal.goals.address(goalID) : undefined,
    };
  }
  if (record.goal.status.outcome !== "achieved") requireOpen(record);
  // A run keeps its state in memory, and would not see the reply.
  await holding([() => takeLease(goal.home, keyOf(goal), true)], async () => {
    const isOnBranch = parked && (isProjectGoal(goal) || record.goal.status.outcome === "achieved");
    if (!isOnBranch) await deliver(goal, reply);
    if (parked) await replyOnBranch(subject, parked, isOnBranch ? [reply] : []);
  });
  return { goalID: goal.id, branch: parked?.branch };
}
