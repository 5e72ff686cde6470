// Notes, rounds and approvals, in one order of time.
import type { LedgerItem, Round } from "../../../gen/types.ts";
import type { KeptRound } from "../../record/format/ledger-view.ts";
import { passCount, testWords } from "../../record/format/round.ts";
import { stateWords } from "../../record/format/wording.ts";
import { plural } from "../../system/text.ts";
import type { Colour } from "../pictures/picture.ts";
import { type Content, type Markup, markup } from "../views/html.ts";
import { durationWords } from "../views/status.ts";
import { anchor, badge, block, facts, output, panel, prose, shortDigest, time, tone } from "./parts.ts";
import type { Event, ReportedGoal } from "./report.ts";

type Check = Round["checks"][number];

const RESULTS = { pass: "passed", fail: "failed", timeout: "timed out", "not-run": "could not run" };

function duration(ms: number | undefined): string | undefined {
  if (ms === undefined) return undefined;
  return ms < 1000 ? `${ms} ms` : ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : durationWords(ms / 1000);
}

function commandRun(command: string, { result, exitCode, durationMs, tests, output: text }: Check): Markup {
  const hasFailed = result !== "pass";
  const printed = output(text, hasFailed);
  return markup`
    <div class="run">
      <div class="line">${block(command, "command")} ${badge(tone(result), RESULTS[result])}</div>
      ${facts(duration(durationMs), !!exitCode && `exit status ${exitCode}`, tests && testWords(tests))}
      ${hasFailed ? printed : printed && markup`<details><summary>Output</summary>${printed}</details>`}
    </div>`;
}

function roundFold(round: KeptRound, items: ReadonlyMap<string, LedgerItem>, isOpen: boolean): Markup {
  const { checks, unstable, here, tree, startedAt, accepted, findings = [] } = round;
  // Items that share a command share one run of it.
  const runs = new Map(checks.map((check) => [items.get(check.id)?.verify ?? check.id, check]));
  const total = [...runs.values()].reduce((sum, { durationMs = 0 }) => sum + durationMs, 0);
  return markup`
    <details${isOpen && markup` open`}>
      <summary>
        <b>${accepted ? "Proof: " : findings.length > 0 && "Finish refused: "}${passCount(checks)} of ${
          plural(checks.length, "check")
        } passed</b>
        ${findings.map(({ kind, detail }) => markup`<p class="text">${kind}: ${detail}</p>`)}
        ${unstable && ", but they kept changing files, which proves nothing"}
        ${facts(time(startedAt), total > 0 && duration(total), !here && "in another worktree")}
      </summary>
      ${[...runs].map(([command, check]) => commandRun(command, check))}
      ${facts(markup`On tree ${shortDigest(tree)}`)}
    </details>`;
}

export function historyPanel(goal: ReportedGoal): Content {
  const { id, events, outcome, unapproved, record } = goal;
  const items = new Map(record.goal.spec.ledger?.map((item) => [item.id, item]));
  const newestRound = events.find(({ kind }) => kind === "round");

  function told(event: Event): [colour: Colour, key: string, body: Content] {
    const heading = (words: Content) => markup`<b class="text">${words}</b>${facts(time(event.at))}`;
    switch (event.kind) {
      case "created":
        return ["abandoned", event.kind, heading("Created")];
      case "closed": {
        const state = outcome as Exclude<typeof outcome, "open">;
        return [
          unapproved ? "waiting" : state,
          event.kind,
          heading(`Closed as ${stateWords({ state, unapproved })}`),
        ];
      }
      case "approval":
        return ["achieved", `approval-${event.at}`, heading(`Approved by ${event.approval.by}`)];
      case "note": {
        const { path, text, author, pinned } = event.note;
        return ["ready", path, [
          heading([pinned ? "Pinned note" : "Note", author && ` by ${author}`]),
          prose(text),
        ]];
      }
      case "round": {
        const { round } = event;
        const isGood = !round.unstable && !round.findings?.length
          && passCount(round.checks) === round.checks.length;
        return [isGood ? "achieved" : "blocked", round.path, roundFold(round, items, event === newestRound)];
      }
    }
  }

  const list = events.map((event) => {
    const [colour, key, body] = told(event);
    return markup`<li class="${colour}" id="${anchor(id, key)}">${body}${
      event.isLeftOut && facts("Its text is left out for room. A report on this goal alone has more.")
    }</li>`;
  });
  return panel(
    "History",
    [markup`<ol class="history">${list}</ol>`],
    markup`<span class="meta">newest first</span>`,
  );
}
