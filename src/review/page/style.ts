import { STATES } from "../pictures/picture.ts";

/** The lines of a diff borrow the colours of states. */
const ALSO: Record<string, string> = {
  achieved: ".added, ",
  blocked: ".removed, ",
  waiting: ".added.untested, .remark, ",
};

/** A state's class sets `--line` and `--fill`. */
function stateColours(scheme: "light" | "dark"): string {
  return Object.entries(STATES)
    .map(([state, { [scheme]: [line, fill] }]) =>
      `${ALSO[state] ?? ""}.${state} { --line: ${line}; --fill: ${fill} }`
    ).join(
      "\n",
    );
}

export const STYLE = `
:root { color-scheme: light dark; --ground: #f5f6f8; --paper: #fff; --ink: #1b1f27; --faint: #5b6472; --rule: #dfe3e9; --link: #1f62d0 }
${stateColours("light")}
@media screen and (prefers-color-scheme: dark) {
:root { --ground: #0e1116; --paper: #171b22; --ink: #e7eaf0; --faint: #9aa4b2; --rule: #2b323d; --link: #7fb2ff }
${stateColours("dark")}
}

* { box-sizing: border-box }
[hidden] { display: none !important }
body { position: relative; max-width: 1000px; margin: auto; background: var(--ground); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 24px; line-height: 1.25; letter-spacing: -.01em; outline: none }
h1 .meta { font-weight: 400; letter-spacing: 0 }
h2 { margin: 0; font-size: 15px }
h3 { margin: 8px 0 2px; font-size: 13px; color: var(--faint) }
p { margin: 4px 0 }
a { color: var(--link); text-decoration: none }
a:hover { text-decoration: underline }
code { font: .92em ui-monospace, SFMono-Regular, Menlo, Consolas, monospace }
button, input { font: inherit; color: inherit; background: var(--paper); border: 1px solid var(--rule); border-radius: 8px; padding: 5px 11px }
button, summary { cursor: pointer }
nav { margin-bottom: 10px }
ul, ol { list-style: none; margin: 0; padding: 0 }
.shared { position: absolute; width: 0; height: 0 }
.text, dd { white-space: pre-wrap; unicode-bidi: isolate }
.meta { color: var(--faint); font-size: 13px }

.view { display: none; padding: 20px 24px 48px }
.view.current, :root:not(.scripted) :is(.view:target, .view:has(:target), body:not(:has(:target)) .first) { display: block }
#age { position: absolute; top: 20px; right: 24px }
main > h1 { padding-right: 170px }
#ended { display: none; position: fixed; inset: auto 12px 12px; z-index: 1 }
.ended #ended { display: block }
.panel { margin-top: 14px; padding: 12px 16px; background: var(--paper); border: 1px solid var(--rule); border-radius: 12px }
.panel > header, .line { display: flex; justify-content: space-between; align-items: baseline; gap: 12px }
.panel > header { margin-bottom: 6px; align-items: center }
.notice, .standing { margin: 14px 0 0; padding: 8px 14px; border-radius: 8px; background: var(--fill); border-left: 3px solid var(--line) }
.panel > .notice { margin: 8px 0 }
.reason { font-size: 17px; font-weight: 600 }
.badge { display: inline-block; flex: none; max-width: 100%; padding: 1px 9px; border-radius: 11px; background: var(--fill); color: var(--line); font-size: 12px; line-height: 20px; font-weight: 600; letter-spacing: 0; vertical-align: middle; text-align: center; overflow-wrap: normal }
.line .badge { max-width: 45% }
.meter { width: 48px; height: 7px; margin-right: 2px; border-radius: 4px }
.meter rect { fill: var(--line) }
.meter .abandoned { opacity: .35 }
.progress { color: var(--faint); font-size: 13px }
.progress b, .filters b { color: var(--line) }

search, .filters { display: flex; flex-wrap: wrap; gap: 6px }
search { margin-top: 12px }
search input { flex: 1 1 300px; min-width: 0; font-size: 16px }
.filters button { font-size: 14px; white-space: nowrap }
.filters [aria-pressed=true] { background: var(--fill); border-color: var(--line) }
#found:not(:empty) { margin: 10px 0 -4px }
#clear { padding: 0; border: 0; background: none; color: var(--link) }
.more { width: 100%; margin-top: 4px; color: var(--link) }
.goals li { padding: 8px 0 4px; border-top: 1px solid var(--rule) }
.goals strong { font-weight: 600 }
.goals p { margin: 2px 0 }
.goals p:not(.meta) { font-size: 14px }

.zoom { display: flex; gap: 4px }
.zoom button { padding: 2px 12px }
:root:not(.scripted) :is(search, .zoom) { display: none }
.canvas { overflow: auto }
.canvas:has(> [style]) { max-height: 80vh }
.canvas > svg { display: block; margin: auto; height: auto }
.canvas > svg:not([style]) { max-width: 100% }
.canvas a:hover { text-decoration: none }
.canvas text { fill: var(--ink) }
.box rect { fill: var(--fill); stroke: var(--line) }
.box tspan { fill: var(--line) }
.box.missing rect { stroke-dasharray: 4 3 }
.canvas a:hover rect { stroke-width: 2.5 }
.dots .box rect { fill: var(--line); stroke: none }
.dots a:hover .box rect { stroke: var(--ink) }
.dots .arrow { stroke-opacity: .22; stroke-width: .6; vector-effect: non-scaling-stroke; pointer-events: none }
.canvas .arrow.lit { stroke: var(--ink); stroke-opacity: 1; stroke-width: 2 }
.faded { opacity: .15 }

.links li { padding: 3px 0 }
.links code { color: var(--faint); font-size: 12px }
.entries > li { position: relative; padding: 9px 0 5px 20px; border-top: 1px solid var(--rule) }
.entries > li::before, .history > li::before { content: ""; position: absolute; left: 0; top: 15px; width: 10px; height: 10px; border-radius: 50%; background: var(--line) }
.entries + dl { padding-top: 10px; border-top: 1px solid var(--rule) }
.history > li { position: relative; margin-left: 4px; padding: 0 0 12px 18px; border-left: 2px solid var(--rule); font-size: 14px; scroll-margin: 80px }
.history > li::before { left: -6px; top: 5px }
.history > li:last-child { border-color: transparent; padding-bottom: 0 }
.history p { margin: 0 }
.history > :target > details > summary b { color: var(--link) }
.run { margin: 4px 0 6px }
.run .command { margin: 0 }
.run summary, .earlier summary, .links summary { color: var(--faint); font-size: 13px }
.attempt { padding: 2px 0; font-size: 14px }
.attempt > :not(summary) { margin-left: 16px }
.long[open] > summary span { display: none }
.long > summary::after { content: " Read all"; color: var(--link); white-space: nowrap }
.long[open] > summary::after { content: "Fold" }

.file { margin-top: 6px }
.diff { margin-top: 4px; border: 1px solid var(--rule); border-radius: 6px; overflow: hidden; font: 12.5px/1.5 ui-monospace, Menlo, Consolas, monospace; tab-size: 4 }
.diff > div { position: relative; padding: 0 6px 0 7ch; white-space: pre-wrap; unicode-bidi: isolate; background: var(--fill, none) }
.diff > div::before { content: attr(data-n); position: absolute; left: 0; width: 5.5ch; text-align: right; color: var(--faint) }
.diff :is(.hunk, .head) { background: var(--ground); color: var(--faint) }
.diff :is(.untested, .remark) { box-shadow: inset 4px 0 var(--line) }

pre { margin: 4px 0; white-space: pre-wrap; font-size: 13.5px }
pre.output { max-height: 300px; overflow: auto; padding: 8px 10px; border-radius: 6px; background: var(--ground) }
pre.command { color: var(--faint) }
pre.command::before { content: "$ " }
:is(.goals, .standing) .command code { color: var(--ink); -webkit-user-select: all; user-select: all }
pre.prose, pre.prose code { font: inherit }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 3px 12px; margin: 6px 0; font-size: 14px }
dt { color: var(--faint) }
dd, dd > pre { margin: 0 }

@media (max-width: 800px) {
  .view { padding: 14px 12px 32px }
  #age { top: 12px; right: 12px }
  .panel { padding: 10px 12px }
  h1 { font-size: 21px }
  .filters button { padding: 3px 8px; font-size: 13px }
  summary, .links li { padding-block: 5px }
}
`;
