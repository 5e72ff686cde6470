// Small pieces that several parts of the page share.
import type { LedgerView, RunStatus } from "../../../gen/types.ts";
import type { GoalSummary } from "../../model/backlog/summary.ts";
import { shortTime } from "../../model/base/time.ts";
import type { KeptRound } from "../../model/ledger/observations.ts";
import type { Story } from "../../model/ledger/story.ts";
import { type Content, type Markup, markup } from "../html.ts";
import type { Colour } from "../pictures/picture.ts";

export interface ReportedGoal extends GoalSummary, Story {
  ledger: LedgerView;
  rounds: readonly KeptRound[];
  run?: RunStatus;
}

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
  rejected: "blocked",
};

export function tone(word: string): Colour {
  return TONES[word] ?? "abandoned";
}

export function badge(state: Colour, words: string = state): Markup {
  return markup`<span class="badge ${state}">${words}</span>`;
}

/** IDs have no colon, so no goal's anchor is taken by something else on the page. */
export function anchor(id: string, path?: string): string {
  return path ? `goal:${id}/${path}` : `goal:${id}`;
}

export function time(instant: string): Markup {
  return markup`<time datetime="${instant}">${shortTime(instant)} UTC</time>`;
}

export function shortDigest(digest: string): Markup {
  return markup`<code title="${digest}">${digest.replace("sha256:", "").slice(0, 8)}</code>`;
}

/** A parser drops the line end that starts a `<pre>`, but not one inside `<code>`. */
export function block(text: string | undefined, kind = "output"): Content {
  return !!text?.trim() && markup`<pre class="${kind}"><code>${text.trimEnd()}</code></pre>`;
}

export function panel(title: string, body: readonly Content[], aside?: Content): Content {
  return body.some((part) => Array.isArray(part) ? part.length > 0 : part)
    && markup`<section class="panel"><header><h2>${title}</h2>${aside}</header>${body}</section>`;
}

export function fields(pairs: readonly (readonly [string, Content])[]): Content {
  return pairs.length > 0
    && markup`<dl>${pairs.map(([label, value]) => markup`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;
}

/** A bar of shares, each in the colour of its state. */
export function meter(states: readonly Colour[]): Markup {
  let start = 0;
  const shares = [...Map.groupBy(states, (state) => state)].map(([state, { length }]) => {
    start += length;
    return markup`<rect class="${state}" x="${start - length}" width="${length}" height="1"/>`;
  });
  const box = `0 0 ${states.length || 1} 1`;
  return markup`<svg class="meter" viewBox="${box}" preserveAspectRatio="none" aria-hidden="true">${shares}</svg>`;
}
