// The report: an overview and a view of each goal, of which the address's fragment picks one.
import { sha256 } from "@noble/hashes/sha2.js";
import type { BrokenRecord } from "../../../gen/types.ts";
import { Standings } from "../../model/backlog/state.ts";
import { clip, encode, oneLine, plural } from "../../model/base/text.ts";
import { continuation } from "../../model/record/continuation.ts";
import { type Content, Markup, markup } from "../html.ts";
import {
  arrowsByGoal,
  type Box,
  type Colour,
  graphOf,
  MOST_BOXES,
  type Picture,
  pictureOf,
  STATES,
} from "../pictures/picture.ts";
import { ARROWHEAD, drawing } from "../pictures/svg.ts";
import { goalView, linkTo } from "./goal.ts";
import { progress } from "./ledger.ts";
import { badge, meter, panel, type ReportedGoal, time } from "./parts.ts";
import { SCRIPT } from "./script.ts";
import { STYLE } from "./style.ts";

export interface Report {
  goals: readonly ReportedGoal[];
  broken: readonly BrokenRecord[];
  /** The goal that the page opens on. */
  focus?: string;
  standings: Standings;
  writtenAt: string;
}

/** With more goals than this, labels would be too small to read, so the overview draws marks. */
const MOST_CARDS = 60;
/** What needs a person comes first. */
const URGENCY: Colour[] = [
  "regressed",
  "blocked",
  "unknown",
  "working",
  "ready",
  "waiting",
  "paused",
  "achieved",
  "superseded",
  "abandoned",
];

function graphPanel(picture: Picture): Content {
  const { length } = picture.boxes;
  if (length > MOST_BOXES) {
    return markup`<p class="notice waiting">The graph is left out, as ${length} goals pass its limit of ${MOST_BOXES}. Each goal shows its own links.</p>`;
  }
  const dots = length > MOST_CARDS;
  const key = dots
    ? "One mark for each goal, below its prerequisites. Point at one to see its links."
    : "Solid arrows lead to the goal that needs it, dashed to its successor, dotted to its parent.";
  return panel(
    "Dependencies",
    [
      markup`<div class="canvas" id="graph">${drawing(picture, { dots, link: linkTo })}</div>`,
      markup`<p class="meta" id="caption">${key}</p>`,
    ],
    markup`
    <span class="zoom">
      <button data-zoom="0.67" aria-label="Zoom out">−</button>
      <button data-zoom="1.5" aria-label="Zoom in">+</button>
      <button data-zoom="0">Fit</button>
    </span>`,
  );
}

function row(goal: ReportedGoal, box: Box): Markup {
  const { blocker, blockerCleared, nextAction } = continuation(goal.record);
  const next = blocker && !blockerCleared ? `Blocker: ${blocker}` : nextAction && `Next: ${nextAction}`;
  return markup`
    <li data-id="${box.id}" data-state="${box.state}">
      <a href="${linkTo(box)}">
        ${badge(box.state, box.words)}
        <span class="name">
          <strong class="text">${box.title}</strong> <span class="meta"><code>${box.id}</code>${
            next && ` · ${clip(oneLine(next), 140)}`
          }</span>
        </span>
        ${progress(goal.ledger)}
      </a>
    </li>`;
}

function overview({ goals, broken, focus, writtenAt }: Report, picture: Picture, cycles: string[]): Markup {
  const byState = Map.groupBy(
    goals.map((goal, n) => ({ goal, box: picture.boxes[n] })),
    ({ box }) => box.state,
  );
  const present = (Object.keys(STATES) as Colour[]).filter((state) => byState.has(state));
  const filters = present.map((state) =>
    markup`<button class="${state}" value="${state}" aria-pressed="false"><b>${
      byState.get(state)!.length
    }</b> ${state}</button>`
  );
  const rows = URGENCY.flatMap((state) => byState.get(state) ?? []).map(({ goal, box }) => row(goal, box));
  const count = plural(goals.length, "goal");
  return markup`
    <main id="goals" class="view${!focus && " first"}">
      <h1>Goals</h1>
      <p class="meta">${count}${focus && `: ${focus}, its parts and the goals that they name`} · as of ${
        time(writtenAt)
      }</p>
      ${
        broken.map(({ goalID, message }) =>
          markup`<p class="notice blocked text"><b>${goalID}</b> is left out: ${message}</p>`
        )
      }
      ${cycles.map((cycle) => markup`<p class="notice blocked">${cycle}</p>`)}
      ${
        goals.length === 0
          ? markup`<p>No goals yet. Create one with <code>goal init --title TEXT</code>.</p>`
          : [
            meter(present.flatMap((state) => byState.get(state)!.map(() => state))),
            markup`<div class="filters">${filters}<input type="search" placeholder="Find a goal" aria-label="Find a goal"></div>`,
            graphPanel(picture),
            panel(
              "Goals",
              [markup`<ul class="goals">${rows}</ul>`],
              markup`<output class="meta">${count}</output>`,
            ),
          ]
      }
    </main>`;
}

/** Lets the page's own style and script run, and nothing else load or run. */
function policy(): string {
  const source = (text: string) => `'sha256-${btoa(String.fromCharCode(...sha256(encode(text))))}'`;
  return `default-src 'none'; img-src data:; style-src ${source(STYLE)}; script-src ${source(SCRIPT)}`;
}

export function reportPage(report: Report): string {
  const graph = graphOf(report.goals, report.standings);
  const picture = pictureOf(graph);
  const around = {
    boxes: new Map(picture.boxes.map((box) => [box.id, box])),
    arrowsAt: arrowsByGoal(picture.arrows),
  };
  const cycles = graph.relationships.flatMap(({ relationship, cyclicComponents }) =>
    cyclicComponents.map(({ goalRefs }) =>
      `${relationship} cycle: ${goalRefs.map(({ name }) => name).join(", ")}`
    )
  );
  return markup`
    <!doctype html>
    <html lang="en">
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy()}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="icon" href="data:,">
    <title>${report.focus ? around.boxes.get(report.focus)!.title : "Goals"}</title>
    <style>${new Markup(STYLE)}</style>
    <body>
    <svg class="shared" aria-hidden="true"><defs>${ARROWHEAD}</defs></svg>
    ${overview(report, picture, cycles)}
    ${report.goals.map((goal) => goalView(goal, around, goal.id === report.focus))}
    <script type="module">${new Markup(SCRIPT)}</script>
    </body>
    </html>`.source + "\n";
}
