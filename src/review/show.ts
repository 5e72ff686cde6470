// One goal, and where it stands among the others: in brief for an agent, or in detail.
import type { Brief, GoalSessionBinding, GoalView, LinkedGoal, ShowInput } from "../../gen/types.ts";
import { listedGoal } from "../backlog/listing.ts";
import { shownRun } from "../backlog/run-state.ts";
import { readStandings } from "../backlog/standings.ts";
import { byID } from "../backlog/states/graph.ts";
import { goalArguments, type GoalHandle } from "../record/context.ts";
import { approvalsOf, criteriaWithVerdicts } from "../record/format/approvals.ts";
import { caveatsOf } from "../record/format/caveats.ts";
import { attemptNotes, continuation } from "../record/format/continuation.ts";
import { attemptPath } from "../record/format/layout.ts";
import { itemStatuses } from "../record/format/ledger-view.ts";
import { activeAttempt, API_VERSION, currentCriteria, type GoalRecord } from "../record/format/record.ts";
import { isStale } from "../record/format/session.ts";
import { summarizeWhole } from "../record/format/summary.ts";
import { currentLedger, roundsOf } from "../record/ledger.ts";
import type { Backlog } from "../record/stores/store.ts";
import { DEFAULT_LIMIT, LIMITS } from "../system/limits.ts";
import { byteLength, headBytes, sortedSet } from "../system/text.ts";
import { type Position, renderBrief } from "./views/brief.ts";

/** Parts and prerequisites beyond this many are judged from `goal.yaml` alone. */
const MOST_CHECKED = 100;

async function positionOf(goal: GoalHandle, record: GoalRecord, backlog?: Backlog): Promise<Position> {
  const subject = summarizeWhole(record);
  const { standings, claims } = await readStandings(
    goal,
    backlog ?? await goal.goals.list({ around: goal.id, toShow: true }),
  );
  const parts = standings.waits.parts(goal.id).filter((part) => !standings.successor(part)).map(({ id }) =>
    id
  );
  const prerequisites = subject.outcome === "open"
    ? standings.waits.prerequisites(subject).map(({ id }) => id)
    : subject.needs ?? [];
  // `goal.yaml` alone does not show every caveat, so read in full the linked goals that may have one.
  const only = sortedSet([...parts, ...prerequisites]).filter((id) =>
    standings.waits.goals.get(id)?.doubtfulSince
  ).slice(0, MOST_CHECKED);
  const checked = byID(only.length > 0 ? (await goal.goals.list({ only, checked: true })).goals : []);
  const linked = (ids: readonly string[]) =>
    ids.length === 0 ? undefined : ids.map((goalID): LinkedGoal => {
      const other = checked.get(goalID) ?? standings.waits.goals.get(goalID);
      if (!other) return { goalID, title: "", state: "unknown" };
      const unapproved = checked.has(goalID) ? other.unapproved : other.doubtfulSince ? 1 : undefined;
      return { goalID, title: other.title, state: standings.of(other).state, unapproved };
    });
  const { state, reason, priority, labels, assignee, successor, claimedBy, unapproved } = listedGoal(
    subject,
    standings,
    claims.get(goal.id)?.by,
  );
  const approvals = approvalsOf(record.goal);
  return {
    state,
    reason,
    priority,
    labels,
    assignee,
    successor,
    claimedBy,
    parts: linked(parts),
    prerequisites: linked(prerequisites),
    caveats: caveatsOf(record),
    unapproved,
    approvals: approvals.length > 0 ? approvals : undefined,
  };
}

/** Whether every criterion that needs an approval has one. */
export async function isApproved(goal: GoalHandle, record: GoalRecord): Promise<boolean> {
  if (record.goal.status.outcome === "achieved") return true;
  return approvalsOf(record.goal).length > 0
    && (await (await import("../backlog/approvals.ts")).unapprovedCriteria(goal, record)).length === 0;
}

interface BriefOptions {
  /** Adds the commands to run next. */
  advice?: boolean;
  /** The goals, if the caller has just listed them. */
  backlog?: Backlog;
}

export async function briefOf(
  goal: GoalHandle,
  record: GoalRecord,
  { advice = true, backlog }: BriefOptions = {},
): Promise<Brief> {
  const [ledger, position] = await Promise.all([
    currentLedger(goal, record),
    positionOf(goal, record, backlog),
  ]);
  const markdown = renderBrief(record, ledger, goalArguments(goal), {
    advice,
    position,
    isApproved: await isApproved(goal, record),
  });
  const { state, reason } = position;
  return { goalID: goal.id, resourceVersion: record.goal.metadata.resourceVersion, markdown, state, reason };
}

export async function readBrief(goal: GoalHandle): Promise<Brief> {
  return briefOf(goal, await goal.goals.read(goal.id, { toShow: true }));
}

function activeAttemptView(record: GoalRecord): GoalView["activeAttempt"] {
  const attempt = activeAttempt(record);
  if (!attempt) return undefined;
  const { subject = "", nextAction = "", ...notes } = attemptNotes(attempt);
  const resultPath = attemptPath(attempt, "result.md");
  const result = record.texts.get(resultPath)!;
  const resultMarkdown = headBytes(result, LIMITS.excerptBytes);
  return {
    attemptID: attempt.metadata.name,
    resourceVersion: attempt.metadata.resourceVersion,
    observedAt: attempt.status.observedAt,
    sourcePath: attemptPath(attempt, "attempt.yaml"),
    subject,
    nextAction,
    resultPath,
    resultDigest: attempt.status.artifacts.resultDigest,
    resultMarkdown,
    resultBytes: byteLength(result),
    resultTruncated: resultMarkdown.length < result.length,
    evidence: attempt.status.artifacts.evidence,
    ...notes,
  };
}

/** One goal in detail, with what the home knows of it. */
export async function viewGoal(
  goal: GoalHandle,
  input: Pick<ShowInput, "limit">,
  binding?: GoalSessionBinding,
): Promise<GoalView> {
  const record = await goal.goals.read(goal.id, { toShow: true });
  const rounds = roundsOf(goal, record);
  const limit = input.limit || DEFAULT_LIMIT;
  const ledger = record.goal.spec.ledger && await currentLedger(goal, record, rounds);
  const criteria = criteriaWithVerdicts(record, ledger, await isApproved(goal, record));
  const { status } = record.goal;
  const attempts = record.attempts.slice(0, limit);
  return {
    apiVersion: API_VERSION,
    kind: "GoalView",
    goal: {
      ...record.goal,
      status: {
        ...status,
        ledger: ledger && itemStatuses(record, rounds),
        run: await shownRun(goal, record),
      },
    },
    criteria: currentCriteria(record).spec.items && criteria.slice(0, limit),
    attempts: attempts.map(({ metadata, spec, status }) => ({
      attemptID: metadata.name,
      resourceVersion: metadata.resourceVersion,
      workType: spec.workType,
      state: status.state,
      criteriaRevision: spec.criteriaRevision,
      lifecycleGeneration: spec.lifecycleGeneration,
      observedAt: status.observedAt,
    })),
    returned: attempts.length,
    total: record.attempts.length,
    truncated: record.attempts.length > limit || criteria.length > limit,
    session: binding,
    sessionStale: binding && isStale(binding, record) || undefined,
    activeAttempt: activeAttemptView(record),
    totalCriteria: criteria.length,
    continuation: continuation(record),
    ledger,
    ...await positionOf(goal, record),
  };
}
