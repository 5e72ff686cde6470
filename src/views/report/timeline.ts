import type { GoalAttempt, Round } from "../../../gen/types.ts";
import { plural } from "../../model/base/text.ts";
import { outputsAt } from "../../model/ledger/observations.ts";
import { passCount, roundHeader, roundOutputs } from "../../model/ledger/round-file.ts";
import { attemptNotes, NO_RESULT_DIGEST } from "../../model/record/continuation.ts";
import { ownEvidence } from "../../model/record/evidence.ts";
import { attemptPath, manifest } from "../../model/record/layout.ts";
import { type Content, type Markup, markup } from "../html.ts";
import { continuationFields } from "../wording.ts";
import {
  anchor,
  badge,
  block,
  fields,
  meter,
  panel,
  type ReportedGoal,
  shortDigest,
  time,
  tone,
} from "./parts.ts";

const FILE_LABELS: Record<string, string> = { "plan.md": "Plan", "result.md": "Result" };

function roundSummary({ checks, unstable }: Round): Markup {
  const passed = passCount(checks);
  const bar = meter(checks.map(({ result }) => tone(result)).sort());
  return markup`${passed} of ${plural(checks.length, "check")} passed${
    unstable && ", proving nothing"
  } ${bar}`;
}

function roundBody({ record }: ReportedGoal, round: Round, outputs: ReadonlyMap<string, string>): Markup {
  const items = new Map(record.goal.spec.ledger?.map(({ id, item }) => [id, item]));
  const checks = round.checks.map(({ id, result }) => markup`
      <div class="line"><span class="text">${items.get(id) ?? id}</span>${badge(tone(result), result)}</div>
      ${block(outputs.get(id))}`);
  return markup`<p class="meta">Started ${time(round.startedAt)} on tree ${shortDigest(round.tree)}${
    round.unstable && ", which the checks kept changing"
  }</p>${checks}`;
}

/** The goal's own notes and rounds, by path. */
type OwnFiles = ReadonlyMap<string, { kind: "note" | "round"; at: string }>;

function artifact(goal: ReportedGoal, own: OwnFiles, attempt: GoalAttempt, file: string): Markup {
  const path = attemptPath(attempt, file);
  const { kind, at } = own.get(path) ?? {};
  // A round that the ledger cites is at hand even when there was no room for the rest.
  const cited = kind === "round" ? goal.record.texts.get(path) : undefined;
  const { text = cited, bytesLeftOut = 0 } = goal.excerpts.get(path) ?? {};
  const round = kind === "round" && roundHeader(text);
  const label = round
    ? roundSummary(round)
    : kind === "note"
    ? markup`Note <span class="meta">${time(at!)}</span>`
    : FILE_LABELS[file] ?? file;
  const leftOut = text === undefined
    ? "Left out for room"
    : bytesLeftOut > 0 && `${bytesLeftOut} more bytes left out`;
  return markup`
    <details id="${anchor(goal.id, path)}"${kind === "note" && markup` open`}>
      <summary>${label}</summary>
      ${
        round
          ? roundBody(goal, round, roundOutputs(text!))
          : block(text, kind === "note" ? "prose" : "output")
      }
      ${leftOut && markup`<p class="meta">${leftOut}. See <code>${path}</code> in the record.</p>`}
    </details>`;
}

function attemptEntry(goal: ReportedGoal, own: OwnFiles, attempt: GoalAttempt): Markup {
  const { metadata, spec, status: { review, artifacts, observedAt } } = attempt;
  const decision = review.decision || "open";
  const files = [...manifest(attempt).keys()]
    .filter((file) => file !== "result.md" || artifacts.resultDigest !== NO_RESULT_DIGEST);
  const verdicts = review.criteria.map(({ criterionID, verdict }) =>
    markup`${badge(tone(verdict), `${criterionID}: ${verdict}`)} `
  );
  return markup`
    <li class="${tone(decision)}">
      <div class="line"><strong>${spec.workType}</strong>${badge(tone(decision), decision)}</div>
      <p class="meta">${time(observedAt)} · <code>${metadata.name}</code></p>
      ${fields(continuationFields({ ...attemptNotes(attempt), notes: [], totalNotes: 0 }))}
      ${verdicts.length > 0 && markup`<p>${verdicts}</p>`}
      ${files.map((file) => artifact(goal, own, attempt, file))}
    </li>`;
}

export function timelinePanel(goal: ReportedGoal): Content {
  const { record } = goal;
  const own: OwnFiles = new Map(
    (["note", "round"] as const).flatMap((kind) =>
      ownEvidence(record, kind).map(({ path, at }) => [path, { kind, at }] as const)
    ),
  );
  return panel("Timeline", [markup`
    <ol class="timeline">
      ${
        goal.rounds.toReversed().map((round) =>
          markup`<li><details id="${anchor(goal.id, round.path)}"><summary>${roundSummary(round)}</summary>${
            roundBody(goal, round, outputsAt(record, goal.rounds, round.path))
          }</details></li>`
        )
      }
      ${record.attempts.map((attempt) => attemptEntry(goal, own, attempt))}
      <li class="abandoned"><strong>created</strong>
        <p class="meta">${time(record.goal.metadata.creationTimestamp)}</p>
      </li>
    </ol>`], markup`<span class="meta">${plural(record.attempts.length, "attempt")}, newest first</span>`);
}
