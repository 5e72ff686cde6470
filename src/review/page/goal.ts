// One goal's own view.
import type { GoalAttempt } from "../../../gen/types.ts";
import { attemptNotes, continuation, NO_RESULT_DIGEST } from "../../record/format/continuation.ts";
import { attemptPath, manifest } from "../../record/format/layout.ts";
import { isProven } from "../../record/format/ledger-view.ts";
import { continuationFields } from "../../record/format/wording.ts";
import type { Box, Colour } from "../pictures/picture.ts";
import { type Content, type Markup, markup } from "../views/html.ts";
import { gist, standing } from "../views/review.ts";
import { tagWords } from "../views/status.ts";
import { historyPanel } from "./history.ts";
import { activity, claimWords, runWords } from "./overview.ts";
import {
  ago,
  anchor,
  badge,
  block,
  entries,
  entry,
  facts,
  fields,
  panel,
  prose,
  stateBadge,
  time,
  tone,
  URGENCY,
} from "./parts.ts";
import type { Lookup, ReportedGoal } from "./report.ts";
import { criteriaPanel, droppedPanel, proofPanel, reviewPanels } from "./review.ts";

function progressPanel({ record, run }: ReportedGoal): Content {
  return panel("Progress", [fields([
    ...continuationFields(continuation(record)).map(([label, text]) => [label, prose(text)] as const),
    ["Run", run && [runWords(run), prose(run.message)]],
    ["Sent back", run?.setback && prose([run.setback.message, run.setback.detail].join("\n"))],
  ])]);
}

/** The commands that take the goal further. */
function commandsOf(
  { id, words, outcome, execution, ledger, review }: ReportedGoal,
  lookup: Lookup,
): string[] {
  const need = lookup.needs.get(id);
  if (need || outcome !== "open") return [...new Set([...need ? [need.command] : [], ...review.commands])];
  if (execution !== "active") return [`goal unpause ${words}`];
  if (review.state !== "ready") {
    return lookup.work.get(id)?.run === undefined && lookup.work.has(id) ? [`goal unclaim ${words}`] : [];
  }
  if (review.summary) return review.commands;
  const isStale = ledger.items.some(({ state }) => state === "stale");
  return [`goal ${isProven(ledger) ? "finish" : isStale ? "verify" : "start"} ${words}`];
}

/** Why a goal is in its state, what is being done about it, and what the reader can do. */
function standingOf(goal: ReportedGoal, lookup: Lookup): Markup {
  const { standings } = lookup.report;
  const { id, review, outcome, unapproved } = goal;
  const obstacles = outcome === "open" ? standings.obstacles(goal).map((it) => it.reason) : [];
  const { kind, detail } = lookup.needs.get(id) ?? {};
  const [words, reason] = standing(review);
  const reasons = [reason || `It is ${words}.`, ...obstacles, kind === "regression" && detail];
  const [work, successor] = [lookup.work.get(id), standings.successor(goal)];
  return markup`
    <section class="standing ${unapproved && review.state === "achieved" ? "waiting" : review.state}">
      <p class="reason text">${[...new Set(reasons)].filter(Boolean).join(" ")}</p>
      <p class="text">${gist(review)}</p>
      ${work && [facts(claimWords(work)), activity(goal)]}
      ${successor && markup`<p>The work goes on in ${lookup.mention(successor)}.</p>`}
      ${commandsOf(goal, lookup).map((command) => block(command, "command"))}
      ${goal.isDiffLeftOut && facts(markup`For its diff, run <code>goal review ${goal.words}</code>.`)}
    </section>`;
}

export function goalView(goal: ReportedGoal, lookup: Lookup): Markup {
  const { id, title, scope, version, record: { goal: { status } } } = goal;
  const { standings, focus } = lookup.report;
  const isAchieved = status.outcome === "achieved";
  const links = linksPanel(goal, lookup);
  // The links section comes first when a linked goal is the reason for this goal's state.
  const linksExplain = !!(status.outcome === "open" ? standings.obstacle(goal) : standings.successor(goal));
  return markup`
    <article id="${anchor(id)}" class="view${id === focus && " first"}">
      <nav><a href="#goals">← All goals</a></nav>
      <h1 tabindex="-1"><span class="text">${title}</span> ${stateBadge(lookup.box(id))}</h1>
      ${
        facts(
          markup`<code>${id}</code>`,
          tagWords(goal),
          `${scope} goal`,
          `version ${version}`,
          markup`changed ${ago(status.observedAt)}`,
        )
      }
      ${standingOf(goal, lookup)}${linksExplain && links}${reviewPanels(goal)}
      ${isAchieved ? proofPanel(goal) : progressPanel(goal)}${criteriaPanel(goal)}${
        droppedPanel(goal, lookup)
      }
      ${!linksExplain && links}${plansPanel(goal)}${historyPanel(goal)}${attemptsPanel(goal)}
    </article>`;
}

// The record's plans, and its attempts with their files.

function plansPanel({ record }: ReportedGoal): Content {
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

function attemptsPanel(goal: ReportedGoal): Content {
  return panel("Attempts and evidence", goal.record.attempts.map((attempt) => attemptFold(goal, attempt)));
}

// The goals that one goal is linked to. Those in trouble come first, so a fold never hides the cause of a block.

const MOST_UNFOLDED = 8;
/** A prerequisite that was given up or replaced blocks for good. */
const ORDER: readonly Colour[] = ["abandoned", "superseded", ...URGENCY];

function link(box: Box, lookup: Lookup): Markup {
  const name = markup`<span class="text">${box.title}</span> <code>${box.id}</code>`;
  return markup`<li class="line" data-key="${box.id}">${lookup.mention(box.id, name)} ${
    stateBadge(box)
  }</li>`;
}

function group(title: string, ids: readonly (string | undefined)[], lookup: Lookup): Content {
  const boxes = [...new Set(ids)].flatMap((id) => id ? [lookup.box(id)] : []);
  const links = boxes.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state)).map((box) =>
    link(box, lookup)
  );
  const rest = links.slice(MOST_UNFOLDED);
  return links.length > 0 && markup`
    <div class="links" data-key="${title}">
      <h3>${title}</h3><ul>${links.slice(0, MOST_UNFOLDED)}</ul>
      ${rest.length > 0 && markup`<details><summary>${rest.length} more</summary><ul>${rest}</ul></details>`}
    </div>`;
}

function linksPanel(goal: ReportedGoal, lookup: Lookup): Content {
  const { standings } = lookup.report;
  const ids = (goals: readonly { id: string }[] = []) => goals.map(({ id }) => id);
  const dependents = lookup.arrowsAt(goal.id).filter(({ kind, from }) =>
    kind === "Dependency" && from === goal.id
  );
  const groups = {
    "Replaced by": [standings.successor(goal)],
    "Needs first": goal.outcome === "open" ? ids(standings.waits.prerequisites(goal)) : goal.needs ?? [],
    "Parts": ids(standings.waits.parts(goal.id)),
    "Part of": [goal.parent],
    "Needed by": dependents.map(({ to }) => to),
    "Replaces": [...goal.replaces ?? [], ...ids(lookup.predecessors.get(goal.id))],
  };
  return panel("Links", Object.entries(groups).map(([title, members]) => group(title, members, lookup)));
}
