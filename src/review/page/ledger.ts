// A goal's terms, each with how it stands.
import type { ItemView } from "../../../gen/types.ts";
import { BY_LEDGER } from "../../record/format/approvals.ts";
import { testWords } from "../../record/format/round.ts";
import { itemWords, verdictWords } from "../../record/format/wording.ts";
import { excerpt } from "../../system/excerpt.ts";
import type { Colour } from "../pictures/picture.ts";
import { type Content, markup } from "../views/html.ts";
import { ago, anchor, block, entries, entry, facts, meter, output, panel, tone } from "./parts.ts";
import type { Lookup, ReportedGoal } from "./report.ts";

const ROLES = { work: "fails without the work", guard: "a guard: it need not fail without the work" };
const QUOTED_BYTES = 2048;

function itemTone({ state, latest }: ItemView): Colour {
  return state === "unproven" && latest ? "blocked" : tone(state);
}

export function progress({ ledger: { items, proven, total }, outcome }: ReportedGoal): Content {
  if (total === 0 || (outcome !== "open" && outcome !== "achieved")) return false;
  const stale = items.filter(({ state }) => state === "stale").length;
  return markup`<span class="progress">${meter(items.map(itemTone))} ${proven} of ${total} proven${
    outcome === "achieved" && " when finished"
  }${stale > 0 && markup`, <b class="waiting">${stale} stale</b> (passed before files changed)`}</span>`;
}

/** An item's result in another worktree, if that is newer than any here. It proves nothing about this tree. */
function elsewhere({ id, events, outcome }: ReportedGoal, item: ItemView): Content {
  const rounds = events.flatMap((event) => event.kind === "round" ? [event.round] : []);
  const round = rounds.find(({ checks }) => checks.some((check) => check.id === item.id));
  if (outcome !== "open" || !round || round.here) return false;
  const { result, tests, output: text = "" } = round.checks.find((check) => check.id === item.id)!;
  return [
    facts(
      markup`In another worktree it <a href="#${anchor(id, round.path)}">${
        result === "pass" ? "passed" : "failed"
      } ${ago(round.startedAt)}</a>`,
      tests && testWords(tests),
    ),
    result !== "pass" && output(excerpt(text, QUOTED_BYTES)),
  ];
}

function itemEntry(goal: ReportedGoal, item: ItemView): Content {
  const { latest, tests, role, state } = item;
  const isHistory = goal.outcome !== "open" && state === "proven";
  const other = elsewhere(goal, item);
  const passed = goal.outcome === "achieved" ? "proven when finished" : "passed when last run";
  return entry(
    itemTone(item),
    item.item,
    isHistory ? passed : other && !latest ? "not run here" : itemWords(item),
    block(item.verify, "command"),
    facts(
      tests && testWords(tests),
      role && ROLES[role],
      latest && markup`<a href="#${anchor(goal.id, latest.evidence)}">checked ${ago(latest.startedAt)}</a>`,
      markup`<code>${item.id}</code>`,
    ),
    state === "stale"
      && facts("It passed, but files have changed since, so it proves nothing until it runs again."),
    output(item.output),
    other,
  );
}

export function ledgerPanel(goal: ReportedGoal): Content {
  return panel("Checks", [
    entries(goal.ledger.items.map((item) => itemEntry(goal, item))),
  ], progress(goal));
}

export function droppedPanel({ ledger: { lineage = [] } }: ReportedGoal, lookup: Lookup): Content {
  return panel(
    "Corrections",
    lineage.map(({ goalRef, reason, dropped }) => [
      markup`<p class="text">Replaces ${lookup.mention(goalRef.name)}: ${reason}</p>`,
      entries(dropped.map(({ item, verify }) => entry("unknown", item, "dropped", block(verify, "command")))),
    ]),
  );
}

export function criteriaPanel({ criteria, ledger }: ReportedGoal): Content {
  // The criterion that stands for the checks says nothing by itself.
  if (ledger.total > 0 && criteria.every(({ evidenceMethod }) => evidenceMethod === BY_LEDGER)) return false;
  return panel("Criteria", [entries(criteria.map((it) =>
    entry(
      tone(it.verdict),
      it.statement,
      verdictWords(it),
      facts(
        markup`<code>${it.criterionID}</code>`,
        it.required ? "required" : "optional",
        `by ${it.evidenceMethod}`,
      ),
    )
  ))]);
}
