import { STATES } from "../pictures/picture.ts";

/** A state's class sets `--line` and `--fill`. */
function stateColours(scheme: "light" | "dark"): string {
  return Object.entries(STATES)
    .map(([state, { [scheme]: [line, fill] }]) => `.${state} { --line: ${line}; --fill: ${fill} }`).join(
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
body { margin: 0; background: var(--ground); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 26px; line-height: 1.25; letter-spacing: -.01em }
h2 { margin: 0; font-size: 13px; letter-spacing: .05em; text-transform: uppercase; color: var(--faint) }
p { margin: 6px 0 }
a { color: var(--link); text-decoration: none }
a:hover { text-decoration: underline }
code { font: .92em ui-monospace, SFMono-Regular, Menlo, Consolas, monospace }
button, input { font: inherit; color: inherit; background: var(--paper); border: 1px solid var(--rule); border-radius: 8px; padding: 6px 12px }
button, summary { cursor: pointer }
nav { margin-bottom: 10px }
.shared { position: absolute; width: 0; height: 0 }
.text, dd { white-space: pre-wrap; unicode-bidi: isolate }
.meta { color: var(--faint); font-size: 13px }

.view { display: none; max-width: 1240px; margin: auto; padding: 28px 24px 48px }
.view:target, .view:has(:target), body:not(:has(:target)) .first { display: block }
.columns { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 0 16px }
.panel { margin-top: 16px; padding: 14px 18px; background: var(--paper); border: 1px solid var(--rule); border-radius: 12px }
.panel > header, .line { display: flex; justify-content: space-between; align-items: baseline; gap: 12px }
.panel > header { margin-bottom: 8px; align-items: center }
.notice { padding: 8px 14px; border-radius: 8px; background: var(--fill); border-left: 3px solid var(--line) }
.badge { display: inline-block; flex: none; max-width: 100%; padding: 1px 9px; border-radius: 11px; background: var(--fill); color: var(--line); font-size: 12px; line-height: 20px; font-weight: 600; letter-spacing: 0; vertical-align: middle; text-align: center }
.line .badge { max-width: 45% }
.meter { width: 72px; height: 7px; border-radius: 4px }
.meter rect { fill: var(--line) }
.meter .abandoned, .meter .superseded { opacity: .4 }
main > .meter { display: block; width: 100%; height: 10px; margin: 16px 0 12px }
.progress { display: flex; flex: none; align-items: center; gap: 8px; color: var(--faint); font-size: 13px }

.filters { display: flex; flex-wrap: wrap; gap: 8px }
.filters b { color: var(--line) }
.filters [aria-pressed=true] { background: var(--fill); border-color: var(--line) }
.filters input { flex: 1 1 200px; min-width: 0; font-size: 16px; padding-block: 5px }
.zoom { display: flex; gap: 4px }
.zoom button { padding: 2px 12px }

.canvas { overflow: auto; max-height: 70vh }
.canvas > svg { display: block; margin: auto; height: auto }
.canvas a:hover { text-decoration: none }
.canvas text { fill: var(--ink) }
.box rect { fill: var(--fill); stroke: var(--line) }
.box tspan { fill: var(--line) }
.box.missing rect { stroke-dasharray: 4 3 }
.canvas a:hover rect { stroke-width: 2.5 }
.dots { max-width: 100% }
.dots .box rect { fill: var(--line); stroke: none }
.dots a:hover .box rect { stroke: var(--ink) }
.dots .arrow { stroke-opacity: .22; stroke-width: .6; vector-effect: non-scaling-stroke; pointer-events: none }
.canvas .arrow.lit { stroke: var(--ink); stroke-opacity: 1; stroke-width: 2 }
.faded { opacity: .15 }

.goals, .entries, .timeline { list-style: none; margin: 0; padding: 0 }
.goals li, .entries li { border-top: 1px solid var(--rule) }
.goals a { display: flex; align-items: center; gap: 6px 14px; padding: 9px 0; color: inherit; text-decoration: none }
.goals a:hover strong { color: var(--link) }
.goals .badge { width: 92px; padding-inline: 0 }
.goals .name { flex: 1; min-width: 0 }
.goals strong { display: block; font-weight: 600 }
.entries li { position: relative; padding: 10px 0 6px 20px }
.entries li::before, .timeline > li::before { content: ""; position: absolute; left: 0; top: 17px; width: 10px; height: 10px; border-radius: 50%; background: var(--line) }
.timeline > li { position: relative; margin-left: 4px; padding: 0 0 14px 18px; border-left: 2px solid var(--rule) }
.timeline > li::before { left: -6px; top: 6px }
.timeline > li:last-child { border-color: transparent; padding-bottom: 0 }
.timeline p { margin: 2px 0 }
.timeline details { margin-top: 3px; font-size: 14px; scroll-margin: 80px }
.timeline details .line { margin-top: 6px }
details:target > summary { font-weight: 700 }

pre { margin: 6px 0; white-space: pre-wrap; font-size: 13.5px }
pre.output { max-height: 320px; overflow: auto; padding: 8px 10px; border-radius: 6px; background: var(--ground) }
.entries pre.output { background: var(--fill) }
pre.command { color: var(--faint) }
pre.command::before { content: "$ " }
pre.prose, pre.prose code { font: inherit }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 3px 12px; margin: 6px 0; font-size: 14px }
dt { color: var(--faint) }
dd { margin: 0; max-height: 320px; overflow: auto }

@media (max-width: 800px) {
  .view { padding: 18px 12px 32px }
  .panel { padding: 12px }
  .columns { display: block }
  h1 { font-size: 22px }
  .goals a { flex-wrap: wrap; justify-content: space-between }
  .goals .name { flex-basis: 100%; order: -1 }
  .dots { max-width: 1100px }
  article .cards { max-width: 560px }
  main:has(input:not(:placeholder-shown)) .panel:has(#graph) { display: none }
  summary { padding-block: 4px }
}
@media (scripting: none) { .filters input, .zoom { display: none } }
`;
