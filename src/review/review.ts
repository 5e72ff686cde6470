// The review: one value with all that a person needs to judge a goal, wherever its work lies. Reading it runs no check.
import path from "path-browserify";
import type { GoalReview } from "../../gen/types.ts";
import { findWork, type Parked } from "../backlog/parked.ts";
import { readRun } from "../backlog/run-state.ts";
import { type GoalSelector, selectGoal } from "../backlog/select.ts";
import { asRechecked, type Survey } from "../backlog/standings.ts";
import { mayJudge } from "../gate/ecosystems/files.ts";
import { keptDiff } from "../gate/finish.ts";
import type { Judgement } from "../gate/gate.ts";
import { unifiedDiff } from "../gate/lab/changes.ts";
import { commitListing } from "../gate/lab/snapshot.ts";
import { proseCriteria } from "../gate/verdict/obstacles.ts";
import { OwnWork } from "../gate/work/own-work.ts";
import { commitOf, isAncestor, lines } from "../git/commits.ts";
import { git } from "../git/git.ts";
import { type Context, contextOf, goalArguments, type GoalHandle, keyOf } from "../record/context.ts";
import { accountOf, CLASSES } from "../record/format/account.ts";
import { approvalCriteria, approverOf } from "../record/format/approvals.ts";
import { caveatsOf } from "../record/format/caveats.ts";
import { continuation, objectiveOf } from "../record/format/continuation.ts";
import { acceptingRound, acceptingRoundPath } from "../record/format/integrity.ts";
import { WORKSPACE_ROOT } from "../record/format/layout.ts";
import { judgedRound, type KeptRound, ledgerView } from "../record/format/ledger-view.ts";
import { criteriaItems, type GoalRecord } from "../record/format/record.ts";
import { roundHeader } from "../record/format/round.ts";
import { summarizeWhole } from "../record/format/summary.ts";
import { typeOf } from "../record/format/terms.ts";
import { roundsOf } from "../record/ledger.ts";
import { openRevision } from "../record/stores/revision/store.ts";
import { treeOf } from "../record/tree/listing.ts";
import { readTree } from "../record/tree/tree.ts";
import { Workspace } from "../system/workspace.ts";
import { readProbe } from "./probe/kept.ts";
import { questionOf, summaryOf, surveyOf } from "./status.ts";
import { fileDiffs } from "./views/diff.ts";

/** A goal, with the copy of its record that goes with its work. */
export interface Subject {
  goal: GoalHandle;
  record: GoalRecord;
  survey: Survey;
  remote?: string;
  /** Its work, if that is parked or has landed as a commit. */
  commits?: { base: string; tip: string; parked?: Parked };
}

export const isProjectGoal = ({ goals, id }: GoalHandle): boolean =>
  !goals.address(id).startsWith(WORKSPACE_ROOT);

/** A project goal need not be on the present branch, since its work brings the record along. */
export async function findSubject(
  context: Context,
  selector: GoalSelector & { remote?: string },
  known?: Survey,
): Promise<Subject> {
  const { ws } = context;
  const survey = known ?? await surveyOf(context, selector.remote);
  const goal = await selectGoal(context, selector).catch(async (error) => {
    const { goal: id, remote } = selector;
    return id && await findWork(ws.root, id, remote) ? { ...context, id } : Promise.reject(error);
  });
  const { goals, id } = goal;
  // Work that could not be pushed is in this clone only.
  const shared = selector.remote ? await findWork(ws.root, id, selector.remote) : undefined;
  const [found, remote] = shared ? [shared, selector.remote] : [await findWork(ws.root, id)];
  const here = found && !goals.has(id) ? undefined : await goals.read(id);
  const outcome = here?.goal.status.outcome ?? "open";
  // This record is the later one if it is closed, or follows the landing, as after a revert.
  const isBehind = found && outcome === "open" && isProjectGoal(goal)
    && !await isAncestor(ws.root, found.tip, "HEAD");
  const there = isBehind ? await openRevision(ws, found.tip, path.dirname(goals.address(id)), id) : undefined;
  const record = there?.has(id) ? await there.read(id) : here ?? await goals.read(id);
  const isCurrent = found?.parked
    ? outcome !== "achieved" || survey.facts.parked?.has(id)
    : record.goal.status.outcome === "achieved";
  return { goal, record, survey, remote, commits: isCurrent ? found : undefined };
}

// The work.

export interface ShownWork extends Pick<GoalReview, "work" | "diff"> {
  /** Whether a round ran on it. */
  isSeenBy(round: KeptRound): boolean;
}

export const NO_WORK: ShownWork = { work: { place: "none" }, diff: "", isSeenBy: () => false };

function diffBetween({ ws, goals, id }: GoalHandle, base: string, tip: string): Promise<string> {
  const plain = ["--no-ext-diff", "--no-textconv", "--relative", "--find-renames"];
  return git(ws.root, [
    "diff-tree",
    "-p",
    ...plain,
    base,
    tip,
    "--",
    `:(exclude,literal)${goals.address(id)}`,
  ]);
}

async function workInCommits(goal: GoalHandle, { base, tip, parked }: NonNullable<Subject["commits"]>) {
  const tree = parked && treeOf(await commitListing(goal.ws.root, tip)).fingerprint;
  return {
    work: { place: parked ? "parked" : "landed", branch: parked?.branch, commit: tip, large: parked?.large },
    diff: await diffBetween(goal, base, tip),
    // The files may have been edited since the last round, unless that round is what stalled the run.
    isSeenBy: (round) =>
      round.tree === tree || (!round.here && !["Paused", "Interrupted"].includes(parked?.reason ?? "")),
  } satisfies ShownWork;
}

/** The home keeps the diff of a goal that was finished here. In another clone, the commit that brought the proof ends it. */
async function finishedWork(goal: GoalHandle, record: GoalRecord): Promise<ShownWork> {
  const { ws: { root }, home, goals, id } = goal;
  const [kept] = home.find(keptDiff(goal));
  const base = acceptingRound(record)?.start?.commit;
  if (kept) return { ...NO_WORK, work: { place: "finished" }, diff: Deno.readTextFileSync(kept) };
  if (!base || !isProjectGoal(goal) || !await commitOf(root, base)) return NO_WORK;
  const proof = `${goals.address(id)}/${acceptingRoundPath(record)}`;
  const [tip] = await lines(root, ["--literal-pathspecs", "rev-list", "-1", "HEAD", "--", proof]);
  return tip
    ? { ...NO_WORK, work: { place: "finished", commit: tip }, diff: await diffBetween(goal, base, tip) }
    : NO_WORK;
}

async function workInTree(own: OwnWork, worktree?: string): Promise<ShownWork> {
  const tree = own.today.fingerprint;
  return {
    work: { place: "tree", tree, worktree },
    diff: await unifiedDiff(await own.changes()),
    isSeenBy: (round) => round.tree === tree,
  };
}

/** The work of an open goal, in the working copy that has claimed it. */
export async function ownWorkOf({ goal, record, survey }: Subject): Promise<OwnWork> {
  const { folder = goal.ws.root } = survey.claims.get(goal.id) ?? {};
  const isElsewhere = folder !== goal.ws.root && goal.ws.disk.stat(folder);
  const holder = isElsewhere ? { ...contextOf(new Workspace(goal.ws.system, folder)), id: goal.id } : goal;
  return OwnWork.read(holder, record, await readTree(holder.ws.root));
}

export async function readWork(subject: Subject): Promise<ShownWork> {
  const { goal, record, commits } = subject;
  if (commits) return workInCommits(goal, commits);
  if (record.goal.status.outcome === "achieved") return finishedWork(goal, record);
  if (record.goal.status.outcome !== "open") return NO_WORK;
  const own = await ownWorkOf(subject);
  const { root } = own.context.ws;
  return workInTree(own, root === goal.ws.root ? undefined : goal.ws.relative(root));
}

// The value.

function commandsFor({ goal, record, remote }: Subject, review: Omit<GoalReview, "commands">): string[] {
  const { outcome } = record.goal.status;
  const words = goalArguments(goal) + (remote ? ` --remote ${remote}` : "");
  const isDone = review.checks.every(({ state }) => state === "proven") && !review.work.worktree;
  const mayApprove = outcome === "open"
    ? isDone
      && (review.summary || review.criteria.length > 0
        || (review.work.place === "parked" && review.files.length > 0))
    : review.work.place === "parked" || review.caveats.some(({ approvedBy }) => !approvedBy);
  if (review.state === "abandoned" || review.state === "superseded") return [];
  return [...mayApprove ? [`goal approve ${words}`] : [], `goal reply ${words} --message TEXT`];
}

export function reviewOf(
  subject: Subject,
  { work, diff, isSeenBy }: ShownWork,
): GoalReview {
  const { goal, record, survey: { standings }, commits } = subject;
  const { spec, status } = record.goal;
  const pushed = roundHeader(`${commits?.parked?.round}\n`);
  const seen = roundsOf(goal, record).filter(isSeenBy);
  const rounds = (seen.length === 0 && pushed ? [{ ...pushed, path: "" }] : seen).map(
    (it) => ({
      ...it,
      here: true,
    }),
  );
  const round = judgedRound(record, rounds);
  const account = accountOf(round);
  const run = readRun(goal.home, keyOf(goal), record.goal);
  const undecided = [...proseCriteria(record), ...approvalCriteria(record).map((it) => it.criterionID)];
  const { notes } = continuation(record);
  const noted = (start: string) => notes.findLast(({ text }) => text.startsWith(start))?.text;
  const { untested, untried, probe } = readProbe(goal, diff) ?? {};
  const listed = commits?.parked && standings.waits.goals.get(goal.id);
  const review: Omit<GoalReview, "commands"> = {
    goalID: goal.id,
    title: spec.title,
    type: typeOf(record),
    objective: objectiveOf(record),
    ...standings.of(listed || summarizeWhole(record)),
    ...status.outcome === "abandoned" && { reason: noted("Abandoned:") ?? "It was given up." },
    ...!commits?.parked?.replies.length && questionOf(record, run),
    summary: summaryOf(round),
    tests: Object.fromEntries(
      CLASSES.map((name) => [name, account?.[name]?.map((test) => test.name) ?? []]),
    ) as GoalReview["tests"],
    account,
    explanation: noted("Tests:"),
    criteria: criteriaItems(record).filter((it) =>
      status.outcome === "open" && undecided.includes(it.criterionID)
    )
      .map(({ statement }) => statement),
    caveats: [...status.outcome === "open" && round?.findings || [], ...caveatsOf(record)]
      .map(({ kind, detail }) => ({ kind, detail, approvedBy: approverOf({ kind, detail }, record.goal) })),
    // A round that was pushed is kept in no file that a result could name.
    checks: asRechecked(goal, ledgerView(record, rounds)).items.map((it) =>
      it.latest?.evidence ? it : { ...it, latest: undefined }
    ),
    modelReview: run?.review,
    work,
    files: fileDiffs({ diff }).map(({ path, added, removed }) => (
      { path, added, removed, isTest: mayJudge(path) || undefined }
    )),
    diff,
    untested,
    untried,
    probe,
  };
  return { ...review, commands: commandsFor(subject, review) };
}

export async function readReview(subject: Subject): Promise<GoalReview> {
  return reviewOf(subject, await readWork(subject));
}

/** The review of the work that the gate has just judged. */
export async function reviewJudged(goal: GoalHandle, record: GoalRecord, { work }: Judgement) {
  return reviewOf({ goal, record, survey: await surveyOf(goal) }, await workInTree(work!));
}
