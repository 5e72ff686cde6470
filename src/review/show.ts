import type { GoalSessionBinding, GoalView, ShowInput } from "../../gen/types.ts";
import { shownRun } from "../backlog/run-state.ts";
import type { GoalHandle } from "../record/context.ts";
import { criteriaWithVerdicts } from "../record/format/approvals.ts";
import { attemptNotes, continuation } from "../record/format/continuation.ts";
import { attemptPath } from "../record/format/layout.ts";
import { itemStatuses } from "../record/format/ledger-view.ts";
import { activeAttempt, API_VERSION, currentCriteria, type GoalRecord } from "../record/format/record.ts";
import { isStale } from "../record/format/session.ts";
import { currentLedger, roundsOf } from "../record/ledger.ts";
import { DEFAULT_LIMIT, LIMITS } from "../system/limits.ts";
import { byteLength, headBytes } from "../system/text.ts";
import { isApproved, positionOf } from "./position.ts";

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
