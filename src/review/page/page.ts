// The report: an overview and a view of each goal, of which the address's fragment picks one.
import { hash as sha256 } from "@stablelib/sha256";
import { sha256Hex } from "../../system/digest.ts";
import { encode } from "../../system/text.ts";
import { ARROWHEAD } from "../pictures/svg.ts";
import { Markup, markup } from "../views/html.ts";
import { goalView } from "./goal.ts";
import { ANSWER_SCRIPT, FOLLOW_SCRIPT } from "./live.ts";
import { overview } from "./overview.ts";
import { ago } from "./parts.ts";
import { Lookup, type Report } from "./report.ts";
import { SCRIPT } from "./script.ts";
import { STYLE } from "./style.ts";

function unknownView({ focus }: Report): Markup {
  return markup`
    <section id="unknown" class="view">
      <nav><a href="#goals">← All goals</a></nav>
      <h1 tabindex="-1"><span class="text">Not in this report</span></h1>
      <p>Nothing here has the address <code></code>. ${
        focus ? `This report holds only ${focus} and the goals around it.` : "It may be mistyped, or gone."
      }</p>
    </section>`;
}

/** Lets the page's own style and scripts run, and nothing else load or run. A watched page may frame its own file. */
function policy(scripts: readonly string[], isWatched: boolean): string {
  const source = (text: string) => `'sha256-${btoa(String.fromCharCode(...sha256(encode(text))))}'`;
  return [
    "default-src 'none'",
    "img-src data:",
    `style-src ${source(STYLE)}`,
    `script-src ${scripts.map(source).join(" ")}`,
    ...isWatched ? ["frame-src 'self' file:"] : [],
  ].join("; ");
}

/** With a `key`, the page follows its file as that changes. Its `version` does not depend on when it was written. */
export function reportPage(
  report: Report,
  writtenAt: string,
  key?: string,
): { html: string; version?: string } {
  const lookup = new Lookup(report);
  const views = markup`${overview(lookup)}${report.goals.map((goal) => goalView(goal, lookup))}${
    unknownView(report)
  }`;
  const script = key ? SCRIPT + FOLLOW_SCRIPT : SCRIPT;
  const version = key && sha256Hex(STYLE + script + views.source);
  const page = markup`
    <!doctype html>
    <html lang="en"${key && markup` data-key="${key}" data-version="${version}"`}>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${
      policy(key ? [ANSWER_SCRIPT, script] : [script], !!key)
    }">
    ${key && markup`<script>${new Markup(ANSWER_SCRIPT)}</script>`}
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="icon" href="data:,">
    <title>${report.focus ? lookup.box(report.focus).title : "Goals"}</title>
    <style>${new Markup(STYLE)}</style>
    <body>
    <svg class="shared" aria-hidden="true"><defs>${ARROWHEAD}</defs></svg>
    <p id="age" class="meta">${key ? "Updated" : "Written"} ${ago(writtenAt)}</p>
    ${
      key
      && markup`<p id="ended" class="notice waiting">This page is no longer kept current. Run <code>goal report --watch</code> again.</p>`
    }
    ${views}
    <script type="module">${new Markup(script)}</script>
    </body>
    </html>`;
  return { html: `${page.source}\n`, version };
}
