// The first view: the three lists of `goal status`, then the other goals, then the graph. Search narrows them all.
import type { Need, RunStatus, Work } from "../../../gen/types.ts";
import { continuation } from "../../record/format/continuation.ts";
import { passCount } from "../../record/format/round.ts";
import { instantKey } from "../../system/clock.ts";
import { clip, compare, oneLine, plural } from "../../system/text.ts";
import { MOST_BOXES } from "../pictures/picture.ts";
import { drawing } from "../pictures/svg.ts";
import { type Content, type Markup, markup } from "../views/html.ts";
import { durationWords, isTrouble, NEED_WORDS, spendWords, tagWords } from "../views/status.ts";
import { ago, badge, block, facts, linkTo, panel, stateBadge, time, URGENCY } from "./parts.ts";
import type { Lookup, ReportedGoal } from "./report.ts";
import { progress } from "./review.ts";

const sentence = (text?: string): Content => text && markup`<p class="text">${clip(oneLine(text), 300)}</p>`;

export function claimWords({ worktree, since }: Work): Markup {
  const place = worktree === "." ? "in this worktree" : `in ${worktree ?? "another clone"}`;
  return markup`Started ${ago(since)}, ${place}`;
}

export function runWords({ phase, steps, reason, waitingUntil, spent }: RunStatus): Markup {
  const isOver = phase === "Stalled" || phase === "Converged";
  return markup`${[
    phase,
    isOver ? ` after ${plural(steps, "step")}` : steps > 0 && `, step ${steps}`,
    reason && ` (${reason})`,
    waitingUntil && markup`, waiting for a usage limit to end at ${time(waitingUntil)}`,
    spent && ` · ${spendWords(spent)}, ${durationWords(spent.seconds)}`,
  ]}`;
}

/** How the work is going, in whichever worktree it is done. */
export function activity({ run, events }: ReportedGoal): Content {
  const { checks, startedAt = "" } = events.find((event) => event.kind === "round")?.round ?? {};
  return facts(
    checks && markup`${passCount(checks)} of ${plural(checks.length, "check")} passed ${ago(startedAt)}`,
    run && run.phase !== "Stalled" && runWords(run),
  );
}

function row(id: string, lookup: Lookup, body: Content, label?: Markup): Markup {
  const goal = lookup.goals.get(id);
  const box = lookup.box(id);
  // What is proven on this tree says nothing of work in another.
  const isElsewhere = lookup.work.has(id) && lookup.work.get(id)!.worktree !== ".";
  const name = markup`<strong class="text">${goal?.title ?? id}</strong>`;
  return markup`
    <li data-key="${id}" data-state="${goal ? box.state : "unknown"}">
      <div class="line">${lookup.mention(id, name)} ${label ?? stateBadge(box)}</div>
      ${body}
      ${
        goal
        && facts(
          markup`<code>${id}</code>`,
          label && box.words,
          tagWords(goal),
          !isElsewhere && progress(goal),
        )
      }
    </li>`;
}

function needRow({ goalID, kind, reason, detail, command }: Need, lookup: Lookup): Markup {
  // Parked work has the question as it was written.
  const { question, until } = lookup.goals.get(goalID)?.review ?? {};
  const why = question ? [question, until && `Until: ${until}`] : [detail ?? reason];
  const label = badge(isTrouble(kind) ? "blocked" : "waiting", NEED_WORDS[kind]);
  return row(goalID, lookup, [why.map((text) => block(text, "prose")), block(command, "command")], label);
}

function latestWords({ record }: ReportedGoal): Content {
  const { nextAction, notes } = continuation(record);
  return sentence(nextAction ? `Next: ${nextAction}` : notes.at(-1)?.text);
}

function group(id: string, title: string, rows: readonly Markup[], ifEmpty?: string): Content {
  return (rows.length > 0 || !!ifEmpty) && markup`
    <section class="panel group" id="${id}">
      <header><h2>${title}</h2><output class="meta">${rows.length}</output></header>
      ${rows.length > 0 ? markup`<ul class="goals">${rows}</ul>` : facts(ifEmpty)}
      <button class="more" value="${id}" hidden></button>
    </section>`;
}

function groups(lookup: Lookup): Markup {
  const { goals, needsYou, working, ready } = lookup.report;
  const listed = new Set([...needsYou, ...working, ...ready].map(({ goalID }) => goalID));
  const others = goals.filter(({ id }) => !listed.has(id));
  const urgency = ({ id }: ReportedGoal) => URGENCY.indexOf(lookup.box(id).state);
  const changed = ({ record }: ReportedGoal) => instantKey(record.goal.status.observedAt);
  const held = others.filter(({ outcome }) => outcome === "open").sort((a, b) => urgency(a) - urgency(b));
  const closed = others.filter(({ outcome }) => outcome !== "open").sort((a, b) =>
    compare(changed(b), changed(a))
  );
  const withReason = (goal: ReportedGoal) =>
    row(goal.id, lookup, [sentence(goal.review.reason), facts(goal.review.summary)]);
  // A goal may have appeared between the reading of the goals and that of the status.
  const rows = <T extends { goalID: string }>(
    list: readonly T[],
    body: (goal: ReportedGoal, it: T) => Content,
  ) =>
    list.filter(({ goalID }) => lookup.goals.has(goalID))
      .map((it) => row(it.goalID, lookup, body(lookup.goals.get(it.goalID)!, it)));

  const workRows = rows(
    working,
    (
      goal,
      work,
    ) => [markup`<p><b>${work.by}</b> · ${claimWords(work)}</p>`, latestWords(goal), activity(goal)],
  );
  return markup`${[
    group("needs", "Needs you", needsYou.map((need) => needRow(need, lookup)), "Nothing needs you."),
    group("working", "Working", workRows, "Nobody has claimed a goal."),
    group("next", "Next", rows(ready, latestWords), "No goal is ready."),
    group("held", "Held back", held.map(withReason)),
    group("closed", "Closed", closed.map(withReason)),
  ]}`;
}

function filters({ report: { goals }, picture }: Lookup): Markup {
  const byState = Map.groupBy(picture.boxes.slice(0, goals.length), ({ state }) => state);
  const buttons = URGENCY.filter((state) => byState.has(state)).map((state) => {
    const boxes = byState.get(state)!;
    const doubtful = boxes.filter(({ words }) => words !== state).length;
    return markup`
      <button class="${state}" value="${state}" aria-pressed="false">
        <b>${boxes.length}</b> ${state}${doubtful > 0 && `, ${doubtful} with caveats`}
      </button>`;
  });
  return markup`
    <search>
      <input type="search" placeholder="Find a title, state or label" aria-label="Find a goal">
      <div class="filters">${buttons}</div>
    </search>
    <p id="found" class="meta" role="status"></p>`;
}

export function overview(lookup: Lookup): Markup {
  const { goals, needsYou, focus } = lookup.report;

  return markup`
    <main id="goals" class="view${!focus && " first"}">
      <h1 tabindex="-1"><span class="text">Goals</span> <span class="meta">${goals.length}${
        focus && `: ${focus} and the goals around it`
      }</span></h1>
      ${
        goals.length + needsYou.length === 0
          ? markup`<p>No goals yet. Create one with <code>goal init --title TEXT</code>.</p>`
          : [filters(lookup), groups(lookup), graphPanel(lookup)]
      }
    </main>`;
}

/** With more goals than this, labels would be too small to read, so the graph draws marks. */
const MOST_CARDS = 60;

const ZOOM = markup`
  <span class="zoom">
    <button data-zoom="0.67" aria-label="Zoom out">−</button>
    <button data-zoom="1.5" aria-label="Zoom in">+</button>
    <button data-zoom="0">Fit</button>
  </span>`;

/** Draws the goals that have a link. The lists already say all that there is to say of the others. */
function graphPanel({ picture, graph, arrowsAt }: Lookup): Content {
  const boxes = picture.boxes.filter(({ id }) => arrowsAt(id).length > 0);
  if (boxes.length === 0) return false;
  const cycles = graph.relationships.flatMap(({ relationship, cyclicComponents }) =>
    cyclicComponents.map(({ goalRefs }) =>
      markup`<p class="notice blocked">${relationship} cycle: ${
        goalRefs.map(({ name }) => name).join(", ")
      }</p>`
    )
  );
  if (boxes.length > MOST_BOXES) {
    return panel("Graph", [
      cycles,
      facts(`It is left out, as ${boxes.length} linked goals pass its limit of ${MOST_BOXES}.`),
    ]);
  }
  const dots = boxes.length > MOST_CARDS;
  const key = dots
    ? "One mark for each linked goal, below its prerequisites. Point at one to see its links."
    : "Solid arrows lead to the goal that needs it, dashed to its successor, dotted to its parent.";
  return panel("Graph", [
    cycles,
    markup`<div class="canvas" id="graph">${drawing({ ...picture, boxes }, { dots, link: linkTo })}</div>`,
    markup`<p class="meta" id="caption" data-legend="${key}">${key}</p>`,
  ], ZOOM);
}
