// Small pieces that several parts of the page share.
import { shortTime } from "../../system/clock.ts";
import { failureIndex } from "../../system/excerpt.ts";
import { clip, oneLine, plural } from "../../system/text.ts";
import type { Box, Colour } from "../pictures/picture.ts";
import { type Content, type Markup, markup } from "../views/html.ts";

/** States in the order in which a supervisor cares about them. */
export const URGENCY: readonly Colour[] = [
  "regressed",
  "blocked",
  "missing",
  "unknown",
  "working",
  "ready",
  "waiting",
  "paused",
  "achieved",
  "superseded",
  "abandoned",
];

/** Other words that get a colour, each with the state whose colour it borrows. */
const TONES: Record<string, Colour> = {
  proven: "achieved",
  pass: "achieved",
  accept: "achieved",
  accepted: "achieved",
  open: "ready",
  active: "ready",
  stale: "waiting",
  fail: "blocked",
  timeout: "blocked",
  "not-run": "blocked",
  reset: "blocked",
  reject: "blocked",
  rejected: "blocked",
};

export function tone(word: string): Colour {
  return TONES[word] ?? "abandoned";
}

export function badge(colour: Colour, words: string): Markup {
  return markup`<span class="badge ${colour}">${words}</span>`;
}

/** A goal with caveats that nobody has approved does not get the colour of a plain success. */
export function stateBadge({ state, words }: Box): Markup {
  return badge(words === state ? state : "waiting", words);
}

/** IDs have no colon, so no goal's anchor is taken by something else on the page. */
export function anchor(id: string, path?: string): string {
  return path ? `goal:${id}/${path}` : `goal:${id}`;
}

export function linkTo({ id, state }: Box): string | undefined {
  return state === "missing" ? undefined : `#${anchor(id)}`;
}

export function time(instant: string): Markup {
  return markup`<time datetime="${instant}">${shortTime(instant)} UTC</time>`;
}

/** The script rewrites it as, for example, "5 minutes ago", so the passing of time changes no file. */
export function ago(instant: string): Markup {
  const words = `${shortTime(instant)} UTC`;
  return markup`<time class="ago" datetime="${instant}" title="${words}">${words}</time>`;
}

export function shortDigest(digest: string): Markup {
  return markup`<code title="${digest}">${digest.replace("sha256:", "").slice(0, 8)}</code>`;
}

/** A line of small facts, of which those that are absent are left out. */
export function facts(...all: Content[]): Content {
  const present = all.filter(Boolean);
  return present.length > 0
    && markup`<p class="meta">${present.map((fact, index) => [index > 0 && " · ", fact])}</p>`;
}

/** A parser drops the line end that starts a `<pre>`, but not one inside `<code>`. */
export function block(text: string | undefined, kind: "command" | "output" | "prose"): Content {
  return !!text?.trim() && markup`<pre class="${kind}"><code>${text.trimEnd()}</code></pre>`;
}

const LONG_PROSE = { characters: 500, lines: 8 };

/** What a person or an agent wrote. A long text is folded under its first words. */
export function prose(text = ""): Content {
  if (text.length <= LONG_PROSE.characters && text.split("\n").length <= LONG_PROSE.lines) {
    return block(text, "prose");
  }
  return markup`
    <details class="long"><summary><span>${clip(oneLine(text), 160)}</span></summary>${
      block(text, "prose")
    }</details>`;
}

const OUTPUT_LINES = { atOnce: 12, beforeFailure: 2 };

/** What a check printed. The lines before its first failure are folded, or if it names none, all but the last. */
export function output(text = "", hasFailed = true): Content {
  const lines = text.trimEnd().split("\n");
  const failure = hasFailed ? failureIndex(text) : undefined;
  const first = failure === undefined
    ? lines.length - OUTPUT_LINES.atOnce
    : text.slice(0, failure).split("\n").length - 1 - OUTPUT_LINES.beforeFailure;
  if (lines.length <= OUTPUT_LINES.atOnce || first <= 0) return block(text, "output");
  return markup`
    <details class="earlier"><summary>${plural(first, "earlier line")}</summary>${
      block(lines.slice(0, first).join("\n"), "output")
    }</details>${block(lines.slice(first).join("\n"), "output")}`;
}

/** An item of a list, with a mark and a badge in one colour. */
export function entry(colour: Colour, text: Content, status: string, ...more: Content[]): Markup {
  return markup`
    <li class="${colour}">
      <div class="line"><span class="text">${text}</span> ${badge(colour, status)}</div>${more}
    </li>`;
}

export function entries(items: readonly Content[]): Content {
  return items.length > 0 && markup`<ul class="entries">${items}</ul>`;
}

/** Is left out if all of `body` is. An update of the open page finds it again by its title. */
export function panel(title: string, body: readonly Content[], aside?: Content): Content {
  return body.some((part) => Array.isArray(part) ? part.length > 0 : part) && markup`
    <section class="panel" data-key="${title}"><header><h2>${title}</h2>${aside}</header>${body}</section>`;
}

export function fields(pairs: readonly (readonly [string, Content])[]): Content {
  const present = pairs.filter(([, value]) => value);
  return present.length > 0
    && markup`<dl>${
      present.map(([label, value]) => markup`<dt>${label}</dt><dd data-key="${label}">${value}</dd>`)
    }</dl>`;
}

/** A bar of shares, each in the colour of its state. */
export function meter(states: readonly Colour[]): Markup {
  let start = 0;
  const shares = [...Map.groupBy(states.toSorted(), (state) => state)].map(([state, { length }]) => {
    start += length;
    return markup`<rect class="${state}" x="${start - length}" width="${length}" height="1"/>`;
  });
  const box = `0 0 ${states.length || 1} 1`;
  return markup`<svg class="meter" viewBox="${box}" preserveAspectRatio="none" aria-hidden="true">${shares}</svg>`;
}
