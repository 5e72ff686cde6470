// One goal's own view.
import { plural } from "../../model/base/text.ts";
import { continuation } from "../../model/record/continuation.ts";
import { type Content, type Markup, markup } from "../html.ts";
import type { Arrow, Box } from "../pictures/picture.ts";
import { drawing } from "../pictures/svg.ts";
import { continuationFields } from "../wording.ts";
import { criteriaPanel, droppedPanels, ledgerPanel } from "./ledger.ts";
import { anchor, badge, block, fields, panel, type ReportedGoal, time, tone } from "./parts.ts";
import { timelinePanel } from "./timeline.ts";

/** How many linked goals are drawn on each side. The rest are listed. */
const NEIGHBOURS_DRAWN = 5;

export interface Surroundings {
  boxes: ReadonlyMap<string, Box>;
  arrowsAt(id: string): Arrow[];
}

export function linkTo({ id, state }: Box): string | undefined {
  return state === "missing" ? undefined : `#${anchor(id)}`;
}

function mention(id: string, { boxes }: Surroundings): Markup {
  const target = boxes.has(id) && linkTo(boxes.get(id)!);
  return target ? markup`<a href="${target}">${id}</a>` : markup`${id}`;
}

function neighbourhood(id: string, around: Surroundings): Content {
  const all = around.arrowsAt(id);
  if (all.length === 0) return false;
  const other = ({ from, to }: Arrow) => from === id ? to : from;
  const sides = [...Map.groupBy(all, ({ from }) => from === id).values()];
  const arrows = sides.flatMap((side) => side.slice(0, NEIGHBOURS_DRAWN));
  const boxes = [...new Set([id, ...arrows.map(other)])].map((name) => around.boxes.get(name)!);
  const rest = sides.flatMap((side) => side.slice(NEIGHBOURS_DRAWN))
    .map((arrow) => markup`<li>${mention(other(arrow), around)}</li>`);
  return markup`
    <section class="panel">
      <div class="canvas">${drawing({ boxes, arrows }, { link: linkTo, current: id })}</div>
      ${
        rest.length > 0
        && markup`<details><summary>${plural(rest.length, "more link")}</summary><ul>${rest}</ul></details>`
      }
    </section>`;
}

function standingPanel({ record, run }: ReportedGoal): Content {
  const runWords = run && [`${run.phase} after ${plural(run.steps, "step")}`, run.reason, run.message];
  return panel("Where it stands", [fields([
    ...continuationFields(continuation(record)),
    ...runWords ? [["Run", runWords.filter(Boolean).join(": ")] as const] : [],
  ])]);
}

function plansPanel({ record }: ReportedGoal): Content {
  const plans = (record.goal.status.plans ?? []).map(({ planID, state, strategy, rejectionReason }) => markup`
      <li class="${tone(state)}">
        <div class="line"><span class="text">${strategy}</span>${badge(tone(state), state)}</div>
        <p class="meta text"><code>${planID}</code>${rejectionReason && ` · ${rejectionReason}`}</p>
      </li>`);
  return panel("Plans", [plans.length > 0 && markup`<ol class="entries">${plans}</ol>`]);
}

export function goalView(goal: ReportedGoal, around: Surroundings, isFocus: boolean): Markup {
  const { id, title, scope, version, record: { goal: { spec, status } } } = goal;
  return markup`
    <article id="${anchor(id)}" class="view${isFocus && " first"}">
      <nav><a href="#goals">← All goals</a></nav>
      <h1><span class="text">${title}</span> ${
        badge(around.boxes.get(id)!.state, around.boxes.get(id)!.words)
      }</h1>
      <p class="meta"><code>${id}</code> · ${scope} goal · version ${version} · changed ${
        time(status.observedAt)
      }</p>
      ${neighbourhood(id, around)}
      <div class="columns">
        <div>
          ${panel("Objective", [block(spec.objective, "prose")])}
          ${ledgerPanel(goal)}
          ${droppedPanels(goal, (name) => mention(name, around))}
          ${criteriaPanel(goal)}
          ${plansPanel(goal)}
        </div>
        <div>${standingPanel(goal)}${timelinePanel(goal)}</div>
      </div>
    </article>`;
}
