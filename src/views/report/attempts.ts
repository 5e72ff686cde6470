// The record's plans, and its attempts with their files.
import type { GoalAttempt } from "../../../gen/types.ts";
import { attemptNotes, NO_RESULT_DIGEST } from "../../model/record/continuation.ts";
import { attemptPath, manifest } from "../../model/record/layout.ts";
import { type Content, type Markup, markup } from "../html.ts";
import { continuationFields } from "../wording.ts";
import { anchor, badge, block, entries, entry, facts, fields, panel, time, tone } from "./parts.ts";
import type { ReportedGoal } from "./report.ts";

export function plansPanel({ record }: ReportedGoal): Content {
  const plans = (record.goal.status.plans ?? []).map(({ planID, state, strategy, rejectionReason }) =>
    entry(tone(state), strategy, state, facts(markup`<code>${planID}</code>`, rejectionReason))
  );
  return panel("Plans", [entries(plans)]);
}

function fileFold({ id, files }: ReportedGoal, attempt: GoalAttempt, file: string): Content {
  const path = attemptPath(attempt, file);
  const isBlank = file === "result.md" && attempt.status.artifacts.resultDigest === NO_RESULT_DIGEST;
  if (isBlank || !files.has(path)) return false;
  const { text, bytesLeftOut } = files.get(path) ?? {};
  const leftOut = text === undefined
    ? "Left out for room"
    : !!bytesLeftOut && `${bytesLeftOut} more bytes left out`;
  return markup`
    <details id="${anchor(id, path)}">
      <summary>${file}</summary>${block(text, "output")}
      ${facts(leftOut && markup`${leftOut}. See <code>${path}</code> in the record.`)}
    </details>`;
}

function attemptFold(goal: ReportedGoal, attempt: GoalAttempt): Markup {
  const { metadata: { name }, spec, status: { review, observedAt } } = attempt;
  const verdicts = review.criteria.map(({ criterionID, verdict }) =>
    markup`${badge(tone(verdict), `${criterionID}: ${verdict}`)} `
  );
  return markup`
    <details class="attempt" data-key="${name}">
      <summary>${spec.workType}, ${review.decision || "open"} <span class="meta">${
        time(observedAt)
      }</span></summary>
      ${facts(markup`<code>${name}</code>`)}
      ${fields(continuationFields({ ...attemptNotes(attempt), notes: [], totalNotes: 0 }))}
      ${verdicts.length > 0 && markup`<p>${verdicts}</p>`}
      ${[...manifest(attempt).keys()].map((file) => fileFold(goal, attempt, file))}
    </details>`;
}

export function attemptsPanel(goal: ReportedGoal): Content {
  return panel("Attempts and evidence", goal.record.attempts.map((attempt) => attemptFold(goal, attempt)));
}
