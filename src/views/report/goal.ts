// One goal's own view.
import { continuation } from "../../model/record/continuation.ts";
import { type Content, type Markup, markup } from "../html.ts";
import { continuationFields, tagWords } from "../wording.ts";
import { attemptsPanel, plansPanel } from "./attempts.ts";
import { historyPanel } from "./history.ts";
import { criteriaPanel, droppedPanel, ledgerPanel } from "./ledger.ts";
import { linksPanel } from "./links.ts";
import type { Lookup } from "./lookup.ts";
import { ago, anchor, facts, fields, panel, prose, stateBadge } from "./parts.ts";
import { caveatsPanel, proofPanel, reviewOf } from "./proof.ts";
import type { ReportedGoal } from "./report.ts";
import { costWords, runWords, standing } from "./standing.ts";

function progressPanel(goal: ReportedGoal): Content {
  const { record, run } = goal;
  return panel("Progress", [fields([
    ...continuationFields(continuation(record)).map(([label, text]) => [label, prose(text)] as const),
    ["Run", run && [runWords(run), prose(run.message)]],
    ["Sent back", run?.setback?.message],
    ["Review", reviewOf(goal)],
    ["Cost", run && costWords(run)],
  ])]);
}

export function goalView(goal: ReportedGoal, lookup: Lookup): Markup {
  const { id, title, scope, version, record: { goal: { spec, status } } } = goal;
  const { standings, focus } = lookup.report;
  const isAchieved = status.outcome === "achieved";
  const links = linksPanel(goal, lookup);
  // The links section comes first when a linked goal is the reason for this goal's state.
  const linksExplain = !!(status.outcome === "open" ? standings.obstacle(goal) : standings.successor(goal));
  return markup`
    <article id="${anchor(id)}" class="view${id === focus && " first"}">
      <nav><a href="#goals">← All goals</a></nav>
      <h1 tabindex="-1"><span class="text">${title}</span> ${stateBadge(lookup.box(id))}</h1>
      ${
        facts(
          markup`<code>${id}</code>`,
          tagWords(goal),
          `${scope} goal`,
          `version ${version}`,
          markup`changed ${ago(status.observedAt)}`,
        )
      }
      ${standing(goal, lookup)}
      <div class="columns">
        <div>
          ${isAchieved && [caveatsPanel(goal), proofPanel(goal)]}${linksExplain && links}
          ${panel("Objective", [prose(spec.objective)])}
          ${ledgerPanel(goal)}${criteriaPanel(goal)}${droppedPanel(goal, lookup)}
          ${!linksExplain && links}${plansPanel(goal)}
        </div>
        <div>${!isAchieved && progressPanel(goal)}${historyPanel(goal)}${attemptsPanel(goal)}</div>
      </div>
    </article>`;
}
