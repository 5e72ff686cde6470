import type { ItemView, LedgerItem, LedgerView } from "../../../gen/types.ts";
import { itemStatuses, outputsAt } from "../../model/ledger/observations.ts";
import { criteriaWithVerdicts } from "../../model/record/verdicts.ts";
import { type Content, type Markup, markup } from "../html.ts";
import type { Colour } from "../pictures/picture.ts";
import { itemWords, verdictWords } from "../wording.ts";
import { anchor, badge, block, meter, panel, type ReportedGoal, shortDigest, time, tone } from "./parts.ts";

function itemTone({ state, latest }: ItemView): Colour {
  return state === "unproven" && latest ? "blocked" : tone(state);
}

export function progress({ items, proven, total }: LedgerView): Content {
  return total > 0
    && markup`<span class="progress">${meter(items.map(itemTone).sort())}${proven} of ${total} proven</span>`;
}

function entry(state: Colour, status: string, { item, verify }: LedgerItem, more: Content): Markup {
  return markup`
    <li class="${state}">
      <div class="line"><span class="text">${item}</span>${badge(state, status)}</div>
      ${block(verify, "command")}${more}
    </li>`;
}

export function ledgerPanel({ id, record, rounds, ledger }: ReportedGoal): Content {
  const statuses = itemStatuses(record, rounds);
  const cited = new Set(ledger.items.flatMap(({ latest }) => latest ? [latest.evidence] : []));
  const outputs = new Map([...cited].map((path) => [path, outputsAt(record, rounds, path)]));
  const outputOf = ({ id, latest }: ItemView) => latest && outputs.get(latest.evidence)!.get(id);
  const items = ledger.items.map((item, index) => {
    const { latest } = item;
    const { failedIn } = statuses[index];
    return entry(itemTone(item), itemWords(item), item, [
      block(latest?.result === "pass" ? undefined : outputOf(item)),
      markup`<p class="meta"><code>${item.id}</code>${
        latest && markup` · <a href="#${anchor(id, latest.evidence)}">checked ${time(latest.startedAt)}</a>`
      }${latest && markup` on tree ${shortDigest(latest.tree)}`}${
        failedIn && failedIn !== latest?.evidence
        && markup` · <a href="#${anchor(id, failedIn)}">seen failing</a>`
      }</p>`,
    ]);
  });
  return panel("Ledger", [
    ledger.alreadyMet
    && markup`<p class="notice waiting">Finished as already met: no work was shown to be needed.</p>`,
    items.length > 0 && markup`<ol class="entries">${items}</ol>`,
  ], progress(ledger));
}

export function droppedPanels({ ledger }: ReportedGoal, mention: (id: string) => Markup): Content {
  return ledger.lineage?.map(({ goalRef, reason, dropped }) =>
    panel("Dropped by supersession", [
      markup`<p class="text">Replaces ${mention(goalRef.name)}: ${reason}</p>`,
      dropped.length === 0
        ? markup`<p class="meta">No item was dropped.</p>`
        : markup`<ul class="entries">${dropped.map((item) => entry("unknown", "dropped", item, false))}</ul>`,
    ])
  );
}

export function criteriaPanel({ record, ledger }: ReportedGoal): Content {
  const criteria = criteriaWithVerdicts(record, ledger).map((it) => markup`
      <li class="${tone(it.verdict)}">
        <div class="line"><span class="text">${it.statement}</span>${
          badge(tone(it.verdict), verdictWords(it))
        }</div>
        <p class="meta text">
          <code>${it.criterionID}</code> · ${it.required ? "required" : "optional"} · by ${it.evidenceMethod}
        </p>
      </li>`);
  return panel("Criteria", [criteria.length > 0 && markup`<ul class="entries">${criteria}</ul>`]);
}
