// A goal's review: its outline with the diffs, its checks, and the facts of its proof.
import type { ItemView } from "../../../gen/types.ts";
import { approvalsOf, BY_LEDGER } from "../../record/format/approvals.ts";
import { testWords } from "../../record/format/round.ts";
import { FLAKY, itemWords, verdictWords } from "../../record/format/wording.ts";
import { excerpt } from "../../system/excerpt.ts";
import { clip, plural } from "../../system/text.ts";
import type { Colour } from "../pictures/picture.ts";
import type { FileDiff } from "../views/diff.ts";
import { type Content, type Markup, markup } from "../views/html.ts";
import { CHECKS, outline } from "../views/review.ts";
import { spendWords } from "../views/status.ts";
import {
  ago,
  anchor,
  block,
  entries,
  entry,
  facts,
  fields,
  meter,
  output,
  panel,
  prose,
  shortDigest,
  time,
  tone,
} from "./parts.ts";
import type { Lookup, ReportedGoal } from "./report.ts";

/** How much of a diff is shown: lines of one goal and of one file, and characters of one line. */
const MOST = { goal: 1500, file: 500, line: 300 };
const QUOTED_BYTES = 2048;

function diffFold({ path, added, removed, lines }: FileDiff, room: number, words: string): Markup {
  const body = lines.filter(({ kind, text }) => kind !== "head" || !/^(diff|index|---|\+\+\+) /.test(text));
  const rows = body.slice(0, Math.max(0, room)).map(({ kind, text, number, isUntested }) =>
    markup`<div class="${kind}${isUntested && " untested"}" data-n="${number}">${clip(text, MOST.line)}</div>`
  );
  const rest = body.length - rows.length;
  return markup`
    <details class="file" data-key="${path}"${rows.length > 0 && markup` open`}>
      <summary><code>${path}</code> <span class="meta">+${added} −${removed}</span></summary>
      <div class="diff">${rows}</div>
      ${rest > 0 && facts(markup`${plural(rest, "more line")}: see <code>goal review ${words}</code>`)}
    </details>`;
}

export function reviewPanels(goal: ReportedGoal): Content {
  let room = MOST.goal;
  const fold = (file: FileDiff) => {
    const share = Math.min(room, MOST.file);
    room -= Math.min(share, file.lines.length);
    return diffFold(file, share, goal.words);
  };
  return outline(goal.review).map(({ title, isDoubtful, entries = [], diffs = [] }) => {
    const rows = entries.slice(0, MOST.file).map(({ text, output }) =>
      markup`<li>${block(text, "prose")}${block(output, "output")}</li>`
    );
    return title === CHECKS ? checksPanel(goal) : panel(title, [
      rows.length > 0 && markup`<ul class="${isDoubtful ? "notice waiting" : "plain"}">${rows}</ul>`,
      diffs.slice(0, MOST.file).map(fold),
    ]);
  });
}

function itemTone({ state, latest }: ItemView): Colour {
  return state === "unproven" && latest ? "blocked" : tone(state);
}

export function progress({ ledger: { items, proven, total }, outcome, review }: ReportedGoal): Content {
  if (total === 0 || (outcome !== "open" && review.state !== "achieved")) return false;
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
  const words = markup`${result === "pass" ? "passed" : "failed"} ${ago(round.startedAt)}`;
  return [
    facts(
      markup`In another worktree it <a href="#${anchor(id, round.path)}">${words}</a>`,
      tests && testWords(tests),
    ),
    result !== "pass" && output(excerpt(text, QUOTED_BYTES)),
  ];
}

function itemEntry(goal: ReportedGoal, item: ItemView): Content {
  const { latest, tests, state } = item;
  const isHistory = goal.outcome !== "open" && state === "proven";
  const other = elsewhere(goal, item);
  const passed = goal.outcome === "achieved" ? "proven when finished" : "passed when last run";
  return entry(
    isHistory && goal.review.state !== "achieved" ? "abandoned" : itemTone(item),
    item.item,
    isHistory ? passed : other && !latest ? "not run here" : itemWords(item),
    block(item.verify, "command"),
    facts(
      tests && testWords(tests),
      item.flaky && FLAKY,
      latest && markup`<a href="#${anchor(goal.id, latest.evidence)}">checked ${ago(latest.startedAt)}</a>`,
      markup`<code>${item.id}</code>`,
    ),
    state === "stale"
      && facts("It passed, but files have changed since, so it proves nothing until it runs again."),
    output(item.output),
    other,
  );
}

function checksPanel(goal: ReportedGoal): Content {
  return panel(CHECKS, [entries(goal.ledger.items.map((item) => itemEntry(goal, item)))], progress(goal));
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

export function criteriaPanel({ criteria }: ReportedGoal): Content {
  const rows = criteria.filter(({ evidenceMethod }) => evidenceMethod !== BY_LEDGER).map((it) => {
    const about = facts(
      markup`<code>${it.criterionID}</code>`,
      !it.required && "optional",
      `by ${it.evidenceMethod}`,
    );
    return entry(tone(it.verdict), it.statement, verdictWords(it), about);
  });
  return panel("Criteria", [entries(rows)]);
}

export function proofPanel(
  { record, ledger: { start, shell, items, reviewer }, run }: ReportedGoal,
): Content {
  const finished = items[0]?.latest;
  const unasked = items.length > 0
    ? "Its checks passed, but an earlier release finished it, which did not ask whether the tests were tampered with."
    : "It has no checks, so nothing was run.";
  return panel("Proof", [
    !start && prose(unasked),
    fields([
      ["Started from", start?.commit && markup`commit ${shortDigest(start.commit)}`],
      ["Passed", finished && markup`${time(finished.startedAt)}, on tree ${shortDigest(finished.tree)}`],
      ["Ran through", shell],
      ["Reviewed by", reviewer && `a model (${reviewer})`],
      ["Approved by", [...new Set(approvalsOf(record.goal).map(({ by }) => by))].join(", ")],
      ["Cost", run?.spent && spendWords(run.spent)],
    ]),
  ]);
}
