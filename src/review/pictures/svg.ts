import { wrapAnsi } from "fast-wrap-ansi";
import { clip } from "../../system/text.ts";
import { type Markup, markup } from "../views/html.ts";
import { type Group, layOut, type Point, type Spacing } from "./layout.ts";
import { ARROW_WORDS, type Box, type Picture, STATES } from "./picture.ts";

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
