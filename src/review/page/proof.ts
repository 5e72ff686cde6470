// Why a "done" can be believed: the gate's three questions, the caveats, the review and the cost.
import type { Caveat, CheckOutcome, ItemView, LedgerView } from "../../../gen/types.ts";
import { approvalsOf, unapproved } from "../../record/format/approvals.ts";
import { caveatsOf } from "../../record/format/caveats.ts";
import { testWords } from "../../record/format/round.ts";
import { listSome } from "../../system/text.ts";
import type { Colour } from "../pictures/picture.ts";
import { type Content, markup } from "../views/html.ts";
import { entries, entry, fields, panel, prose, shortDigest, time } from "./parts.ts";
import type { ReportedGoal } from "./report.ts";
import { costWords } from "./standing.ts";

export interface Answer {
  question: string;
  verdict: "yes" | "no" | "not known";
  grounds: Content[];
}

type Reply = readonly [Answer["verdict"], ...Content[]];
type HasCaveat = (kind: Caveat["kind"]) => boolean;

const COLOURS: Record<Answer["verdict"], Colour> = { yes: "achieved", no: "blocked", "not known": "waiting" };
const NO_REPLAY: Reply = ["not known", "A check could not be replayed in a scratch copy."];

/** Items that share a command share its result. */
const byCommand = (items: readonly ItemView[]): ItemView[] => [
  ...new Map(items.map((it) => [it.verify, it])).values(),
];

function failureWords({ result, tests }: CheckOutcome = { result: "fail" }): string {
  return tests?.failed ? testWords(tests) : result === "timeout" ? "it timed out" : "it failed";
}

function didTheWork({ items }: LedgerView, has: HasCaveat): Reply {
  const shown = byCommand(items.filter(({ role }) => role === "work"))
    .map(({ verify, without }) =>
      markup`<code>${verify}</code>: without the work, ${failureWords(without)}.`
    );
  if (has("nothing-proved")) return ["no", "A check that had to show the work passes without it.", ...shown];
  if (shown.length > 0) return ["yes", ...shown];
  if (has("already-met")) return ["no", "It was declared already met, so no check shows the work."];
  if (has("replay-failed")) return NO_REPLAY;
  return ["not known", "Its own checks are only guards. Its parts' proofs or a review stand for the work."];
}

function oldTestsPass({ testFiles: { changed, removed } = {} }: LedgerView, has: HasCaveat): Reply {
  if (has("tests-changed")) return ["no", "The tests that it started with fail on the finished code."];
  if (!changed && !removed) return ["yes", "None of them was changed or removed."];
  return has("replay-failed")
    ? NO_REPLAY
    : ["yes", "Some were edited, so the earlier versions were run on the finished code. None failed."];
}

function allRan({ items }: LedgerView, has: HasCaveat): Reply {
  const counts = byCommand(items).flatMap(({ verify, tests }) =>
    tests ? [markup`<code>${verify}</code>: ${testWords(tests)}.`] : []
  );
  if (has("tests-lost")) return ["no", "Fewer tests ran than should have.", ...counts];
  if (counts.length === 0) return ["not known", "No check printed the summary of a known test runner."];
  return has("tests-changed") || has("replay-failed")
    ? ["not known", "The tests that it started with could not be counted.", ...counts]
    : ["yes", ...counts];
}

/** What a proof says to the three questions. */
export function answersOf(ledger: LedgerView, caveats: readonly Caveat[]): Answer[] {
  const has: HasCaveat = (kind) => caveats.some((it) => it.kind === kind);
  return Object.entries({
    "Did the work make it pass?": didTheWork(ledger, has),
    "Do the tests that it started with still pass?": oldTestsPass(ledger, has),
    "Did they all run?": allRan(ledger, has),
  }).map(([question, [verdict, ...grounds]]) => ({ question, verdict, grounds }));
}

export function caveatsPanel({ record }: ReportedGoal): Content {
  const caveats = caveatsOf(record);
  const open = unapproved(caveats, record.goal);
  return panel("Caveats", [
    entries(caveats.map((caveat) => {
      const text = markup`<b>${caveat.kind}</b>: ${caveat.detail}`;
      return open.includes(caveat)
        ? entry("waiting", text, "not approved")
        : entry("achieved", text, "approved");
    })),
  ]);
}

/** The record keeps an accepted review, and the home keeps the latest, whatever its verdict. */
export function reviewOf({ record, files, run, ledger }: ReportedGoal): Content {
  if (run?.review) {
    const { reviewer, verdict, findings } = run.review;
    return [
      `A model (${reviewer}) ${verdict}ed the work.`,
      prose(findings.map((it) => `- ${it}`).join("\n")),
    ];
  }
  const file = files.get(`attempts/${record.goal.status.acceptedAttemptID}/evidence/model-review.md`);
  return ledger.reviewer
    && [`A model (${ledger.reviewer}) accepted the work.`, prose(file?.text.match(/^- [^]*/m)?.[0])];
}

export function proofPanel(goal: ReportedGoal): Content {
  const { record, ledger, run } = goal;
  const { start, testFiles, shell, items } = ledger;
  const answers = start
    && answersOf(ledger, caveatsOf(record)).map(({ question, verdict, grounds }) =>
      entry(COLOURS[verdict], question, verdict, grounds.map((it) => markup`<p class="meta text">${it}</p>`))
    );
  const unasked = items.length > 0
    ? "Its checks passed, but an earlier release finished it, which did not ask whether the tests were tampered with."
    : "It has no checks, so nothing was run.";
  const finished = items[0]?.latest;
  return panel("Proof", [
    answers ? entries(answers) : markup`<p>${unasked}</p>`,
    fields([
      ["Tests added", listSome(testFiles?.added ?? [])],
      ["Tests changed", listSome(testFiles?.changed ?? [])],
      ["Tests removed", listSome(testFiles?.removed ?? [])],
      ["Started from", start?.commit && markup`commit ${shortDigest(start.commit)}`],
      ["Passed", finished && markup`${time(finished.startedAt)}, on tree ${shortDigest(finished.tree)}`],
      ["Ran through", shell],
      ["Review", reviewOf(goal) || "None"],
      ["Approved by", [...new Set(approvalsOf(record.goal).map(({ by }) => by))].join(", ")],
      ["Cost", run && costWords(run)],
    ]),
  ]);
}
