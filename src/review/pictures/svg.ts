// The goals drawn as SVG. dagre lays out each group of linked goals, and the groups are packed in rows.
import dagre from "@dagrejs/dagre";
import { wrapAnsi } from "fast-wrap-ansi";
import { clip } from "../../system/text.ts";
import { type Markup, markup } from "../views/html.ts";
import { type Arrow, ARROW_WORDS, arrowsByGoal, type Box, type Picture, STATES } from "./picture.ts";

interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

interface Spacing extends Size {
  /** Between boxes of one rank, and between ranks. */
  gap: number;
  rankGap: number;
  /** Ranks follow each other downwards, not to the right. */
  downwards?: boolean;
}

interface Group extends Size {
  /** Each box with its centre. */
  boxes: (Box & Point)[];
  arrows: (Arrow & { points: Point[] })[];
}

interface Layout extends Size {
  groups: (Group & Point)[];
}

/** dagre adds a node wherever an arrow crosses a rank. Past this many, arrows are not steered round boxes. */
const MOST_CROSSINGS = 600;
/** dagre recurses along a chain, so a longer one starts again from the first rank. */
const MOST_RANKS = 500;
const ROW_WIDTH = 1100;
/** The straight end of an arrow, on which its head sits. */
const NECK = 9;

function linkedGroups({ boxes, arrows }: Picture): Picture[] {
  const touching = arrowsByGoal(arrows);
  const groupOf = new Map<string, string>();
  for (const { id: first } of boxes) {
    if (groupOf.has(first)) continue;
    const members = new Set([first]);
    for (const id of members) {
      groupOf.set(id, first);
      for (const { from, to } of touching(id)) members.add(from).add(to);
    }
  }
  const arrowsOf = Map.groupBy(arrows, ({ from }) => groupOf.get(from));
  return [...Map.groupBy(boxes, ({ id }) => groupOf.get(id))]
    .map(([first, boxes]) => ({ boxes, arrows: arrowsOf.get(first) ?? [] }))
    .sort((a, b) => b.boxes.length - a.boxes.length);
}

/** Every arrow, or if those are too many, just the one into each box that sets its rank. */
function arrowsToSteer({ arrows }: Picture): Arrow[] {
  const into = Map.groupBy(arrows, (arrow) => arrow.to);
  const ranks = new Map<string, number>();
  const decisive = new Map<string, Arrow>();
  function rank(id: string): number {
    if (ranks.has(id)) return ranks.get(id)!;
    // A placeholder while the rank is worked out, so that a cycle does not recurse for ever.
    ranks.set(id, -1);
    let highest = 0;
    for (const arrow of into.get(id) ?? []) {
      const after = rank(arrow.from) + 1;
      if (after > highest) decisive.set(id, arrow);
      highest = Math.max(highest, after);
    }
    ranks.set(id, highest);
    return highest;
  }
  const crossings = arrows.reduce((sum, { from, to }) => sum + Math.abs(rank(to) - rank(from)), 0);
  if (crossings <= MOST_CROSSINGS) return arrows;
  return [...decisive.values()].filter(({ to }) => rank(to) % MOST_RANKS !== 0);
}

function layOutGroup(picture: Picture, { width, height, gap, rankGap, downwards }: Spacing): Group {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: downwards ? "TB" : "LR", nodesep: gap, edgesep: gap, ranksep: rankGap });
  // dagre keeps nodes in plain objects, where an ID such as `constructor` is taken.
  const key = (id: string) => `:${id}`;
  for (const { id } of picture.boxes) graph.setNode(key(id), { width, height });
  for (const { from, to } of arrowsToSteer(picture)) graph.setEdge(key(from), key(to), {});
  dagre.layout(graph);

  const along = downwards ? "y" : "x";
  const centre = (id: string): Point => ({ x: graph.node(key(id)).x, y: graph.node(key(id)).y });
  const side = (point: Point, sign: number): Point => (
    { ...point, [along]: point[along] + sign * (downwards ? height : width) / 2 }
  );
  const boxes = picture.boxes.map((box) => ({ ...box, ...centre(box.id) }));
  const arrows = picture.arrows.map((arrow) => {
    const [start, end] = [centre(arrow.from), centre(arrow.to)];
    const sign = Math.sign(end[along] - start[along]);
    // dagre gives both ends, and between them a point in each gap and in each rank that is crossed.
    const steered: Point[] = graph.edge(key(arrow.from), key(arrow.to))?.points ?? [];
    const crossed = steered.slice(1, -1).filter((_, index) => index % 2 === 1);
    const passes = crossed.flatMap((point) => [side(point, -sign), side(point, sign)]);
    const tip = side(end, -sign);
    const neck = { ...tip, [along]: tip[along] - sign * NECK };
    return { ...arrow, points: [side(start, sign), ...passes, neck, tip] };
  });
  return { boxes, arrows, width: graph.graph().width, height: graph.graph().height };
}

function layOut(picture: Picture, spacing: Spacing): Layout {
  const groups = linkedGroups(picture).map((group) => layOutGroup(group, spacing));
  const rowWidth = Math.max(ROW_WIDTH, ...groups.map((group) => group.width));
  const layout: Layout = { groups: [], width: 0, height: 0 };
  let [x, y] = [0, 0];
  for (const group of groups) {
    if (x + group.width > rowWidth) {
      [x, y] = [0, layout.height + (spacing.downwards ? spacing.rankGap : spacing.gap)];
    }
    layout.groups.push({ ...group, x, y });
    layout.width = Math.max(layout.width, x + group.width);
    layout.height = Math.max(layout.height, y + group.height);
    x += group.width + spacing.gap;
  }
  return layout;
}

// Drawing.

const CARDS: Spacing = { width: 204, height: 66, gap: 16, rankGap: 52 };
const DOTS: Spacing = { width: 9, height: 26, gap: 2, rankGap: 52, downwards: true };
const MARGIN = 8;
const TITLE_COLUMNS = 25;
const FONT = markup`font-family="system-ui, sans-serif" font-size="13"`;

export const ARROWHEAD = markup`
  <marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
    <path d="M0 0L8 4L0 8z" fill="#7d8694"/>
  </marker>`;

export interface Drawing {
  /** Draws each goal as a small mark with no label, so that many fit. */
  dots?: boolean;
  /** Where a click on a goal leads. */
  link?(box: Box): string | undefined;
}

function curve(points: readonly Point[], downwards: boolean | undefined): string {
  const at = (x: number, y: number) => `${Math.round(x)} ${Math.round(y)}`;
  return points.map(({ x, y }, index) => {
    if (index === 0) return `M${at(x, y)}`;
    const last = points[index - 1];
    const [midX, midY] = [(last.x + x) / 2, (last.y + y) / 2];
    return `C${downwards ? `${at(last.x, midY)} ${at(x, midY)}` : `${at(midX, last.y)} ${at(midX, y)}`} ${
      at(x, y)
    }`;
  }).join("");
}

function cardText({ id, title, words }: Box): Markup {
  const lines = wrapAnsi(title, TITLE_COLUMNS, { hard: true }).split("\n");
  const second = lines.length > 2 ? `${lines[1]}…` : lines[1];
  // The inner viewport cuts off a line of unusually wide letters.
  return markup`
    <svg width="${CARDS.width - 6}" height="${CARDS.height}">
      <text x="11" y="${second ? 20 : 28}">${lines[0]}</text>
      ${second && markup`<text x="11" y="37">${second}</text>`}
      <text x="11" y="${second ? 56 : 47}" font-size="11">
        <tspan font-weight="700">${words}</tspan> · ${clip(id, Math.max(2, 28 - words.length))}
      </text>
    </svg>`;
}

function drawGroup({ x, y, boxes, arrows }: Group & Point, { dots, link }: Drawing): Markup {
  const { width, height, downwards } = dots ? DOTS : CARDS;
  const paths = arrows.map(({ from, to, kind, points }) =>
    markup`<path class="arrow" data-from="${from}" data-to="${to}" d="${curve(points, downwards)}"${
      kind !== "Dependency" && markup` stroke-dasharray="${kind === "Parent" ? "2 4" : "7 4"}"`
    }${!dots && markup` marker-end="url(#head)"`}><title>${from} is ${ARROW_WORDS[kind]} ${to}</title></path>`
  );
  const shapes = boxes.map((box) => {
    const [line, fill] = STATES[box.state].light;
    const corner = `${Math.round(box.x - width / 2)} ${Math.round(box.y - height / 2)}`;
    const shape = markup`
      <g class="box ${box.state}" data-id="${box.id}" transform="translate(${corner})">
        <title>${box.title} (${box.id}, ${box.words})</title>
        <rect width="${width}" height="${height}" rx="${dots ? 3 : 8}" fill="${fill}" stroke="${line}"/>
        ${!dots && cardText(box)}
      </g>`;
    const target = link?.(box);
    return target ? markup`<a href="${target}"${dots && markup` tabindex="-1"`}>${shape}</a>` : shape;
  });
  return markup`
    <g transform="translate(${x + MARGIN} ${y + MARGIN})">
      <g fill="none" stroke="#7d8694" stroke-width="1.4">${paths}</g>${shapes}
    </g>`;
}

/** An `<svg>` element. Its page must hold `ARROWHEAD`, unless `head` does. */
export function drawing(picture: Picture, how: Drawing, head?: Markup): Markup {
  const layout = layOut(picture, how.dots ? DOTS : CARDS);
  const [width, height] = [layout.width, layout.height].map((size) => Math.ceil(size) + 2 * MARGIN);
  const size = markup`width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"`;
  return markup`
    <svg xmlns="http://www.w3.org/2000/svg" class="${how.dots ? "dots" : "cards"}" ${size} ${FONT}>
      ${head}${layout.groups.map((group) => drawGroup(group, how))}
    </svg>`;
}

/** A standalone SVG file. It has a white background, so that it can be read on any page. */
export function svg(picture: Picture): string {
  const head =
    markup`<title>Goals</title><defs>${ARROWHEAD}</defs><rect width="100%" height="100%" fill="#fff"/>`;
  return drawing(picture, {}, head).source;
}
