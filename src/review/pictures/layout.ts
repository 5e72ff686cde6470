// Where boxes and arrows go. dagre lays out each group of linked goals, and the groups are packed in rows.
import dagre from "@dagrejs/dagre";
import { type Arrow, arrowsByGoal, type Box, type Picture } from "./picture.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Spacing extends Size {
  /** Between boxes of one rank, and between ranks. */
  gap: number;
  rankGap: number;
  /** Ranks follow each other downwards, not to the right. */
  downwards?: boolean;
}

export interface Group extends Size {
  /** Each box with its centre. */
  boxes: (Box & Point)[];
  arrows: (Arrow & { points: Point[] })[];
}

export interface Layout extends Size {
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

export function layOut(picture: Picture, spacing: Spacing): Layout {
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
