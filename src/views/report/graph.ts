import { type Content, markup } from "../html.ts";
import { MOST_BOXES } from "../pictures/picture.ts";
import { drawing } from "../pictures/svg.ts";
import type { Lookup } from "./lookup.ts";
import { facts, linkTo, panel } from "./parts.ts";

/** With more goals than this, labels would be too small to read, so the graph draws marks. */
const MOST_CARDS = 60;

const ZOOM = markup`
  <span class="zoom">
    <button data-zoom="0.67" aria-label="Zoom out">−</button>
    <button data-zoom="1.5" aria-label="Zoom in">+</button>
    <button data-zoom="0">Fit</button>
  </span>`;

/** Draws the goals that have a link. The lists already say all that there is to say of the others. */
export function graphPanel({ picture, graph, arrowsAt }: Lookup): Content {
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
