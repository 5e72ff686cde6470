// The goals that one goal is linked to. Those in trouble come first, so a fold never hides the cause of a block.
import { type Content, type Markup, markup } from "../html.ts";
import type { Box, Colour } from "../pictures/picture.ts";
import type { Lookup } from "./lookup.ts";
import { panel, stateBadge, URGENCY } from "./parts.ts";
import type { ReportedGoal } from "./report.ts";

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

export function linksPanel(goal: ReportedGoal, lookup: Lookup): Content {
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
