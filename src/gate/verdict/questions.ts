// What a careful reviewer asks of green checks: did the work make them pass, do the tests that it started with still
// pass, and did they all run?
import type { Caveat, CheckOutcome as Outcome, TestCounts } from "../../../gen/types.ts";
import { nameless, testsRun, testWords } from "../../record/format/round.ts";
import { clip, listSome, oneLine, plural, sortedSet } from "../../system/text.ts";
import { isManifest } from "../ecosystems/files.ts";
import { type Check, Inquiry, type Loss, type Replay, type Run } from "./inquiry.ts";
import { type Change, type ClassifiedChange, isHollow } from "./versions.ts";

/** The refusals that `--despite` can accept, most telling first. */
const FINDINGS = ["replay-failed", "tests-changed", "tests-lost", "nothing-proved"] as const;

export interface Finding extends Caveat {
  kind: typeof FINDINGS[number];
  /** `failing` and `output` come from a check's output, so they are shown but never stored. */
  failing?: string[];
  output?: string;
}

export interface Answers {
  findings: Finding[];
  /** By command. */
  roles: Map<string, { showsWork: boolean; without?: Outcome }>;
  /** The commands that passed after failing with no file changed. */
  flaky: string[];
  tests: { added: string[]; changed: string[]; removed: string[] };
}

export interface GateFacts {
  checks: readonly Check[];
  /** The goal's own work: how today's files differ from the start, other people's work aside. */
  changes: readonly Change[];
  /** The text of the project's scripts. A file that they name, such as `check.sh`, may count as a test. */
  scripts: string;
  /** No check need fail without the work, since the goal's parts or a review already prove it. */
  isShownElsewhere?: boolean;
  /** The replays have today's build outputs, since the checks cannot pass without them. */
  hasOutputs?: boolean;
  /** The files that other people's work has changed since the start. */
  byOthers?: readonly string[];
}

const named = ({ check }: Inquiry): string => `\`${clip(oneLine(check.command), 80)}\``;
const verdict = ({ tests, result }: Run): string =>
  tests ? testWords(nameless(tests)!) : result === "timeout" ? "it timed out" : "it failed";

function editedTests(changes: readonly ClassifiedChange[]): string {
  const edits = changes.filter(({ inTests, before, role }) => inTests && (before || role !== "support"));
  const old = edits.filter(({ before, role }) => before || role !== "case");
  return listSome(
    (old.length > 0 ? old : edits).map(({ path, before, after }) =>
      `${path} was ${!before ? "added" : after ? "changed" : "removed"}`
    ),
  );
}

function lossWords({ before, now }: Loss): string {
  const earlier = before && testsRun(before) > 0
    ? `, where ${plural(testsRun(before), "test")} ran before${
      now?.skipped ? ` and it skipped ${before.skipped}` : ""
    }`
    : "";
  if (!now) return `ended without its runner's summary${earlier}`;
  if (now.failed > 0) return `exited with 0, although ${testWords(nameless(now)!)}`;
  const skipped = now.skipped > 0 ? ` and skipped ${now.skipped}` : "";
  return `ran ${testsRun(now) > 0 ? plural(testsRun(now), "test") : "no test"}${skipped}${earlier}`;
}

function unshownWords(inquiry: Inquiry, { hasOutputs, byOthers = [] }: GateFacts): string {
  const hollow = inquiry.changes.filter(isHollow).map(({ path }) => path);
  const edits = inquiry.seen ? editedTests(inquiry.seen.since) : "";
  return [
    `${named(inquiry)} ${inquiry.seen ? "once failed, but now " : ""}passes without the work`,
    edits && `since then ${edits}`,
    inquiry.check.failure?.outside && "ignored files or variables have changed since it failed",
    hasOutputs && "it needs ignored build outputs, and those are today's, so have the check build them",
    !inquiry.seen && inquiry.changes.some(({ path, inCode }) => inCode && isManifest(path))
    && "a replay has today's dependencies, so an upgrade shows only if `goal verify` failed before it",
    byOthers.length > 0 && `what another goal or branch brought does not count: ${listSome(byOthers, 3)}`,
    hollow.length > 0 && `${listSome(hollow)} asserts nothing`,
  ].filter(Boolean).join("; ");
}

function testsTouched(inquiries: readonly Inquiry[]): Answers["tests"] {
  const edits = inquiries.flatMap(({ changes }) => changes.filter(({ inTests }) => inTests));
  const paths = (wanted: (change: Change) => unknown) =>
    sortedSet(edits.filter(wanted).map(({ path }) => path));
  return {
    added: paths(({ before }) => !before),
    changed: paths(({ before, after }) => before && after),
    removed: paths(({ after }) => !after),
  };
}

/** Each question is put to all checks before the next, so that they can share one scratch copy. */
export async function askQuestions(
  facts: GateFacts,
  replay: Replay,
): Promise<Answers> {
  const { checks, changes, scripts, isShownElsewhere, hasOutputs } = facts;
  const inquiries = checks.map((check) => new Inquiry(check, changes, scripts, replay));
  const own = inquiries.filter(({ check }) => !check.isForeign);
  const found: (Finding & { of?: Inquiry })[] = [];
  const report = (
    kind: Finding["kind"],
    of: Inquiry,
    detail: string,
    { tests, output }: { tests?: TestCounts; output?: string } = {},
  ) => found.push({ kind, of, detail, failing: tests?.failing, output });
  const isShown = () => isShownElsewhere || own.some(({ showsWork }) => showsWork);

  for (const inquiry of inquiries) {
    const run = await inquiry.brokenStartingTests();
    if (!run) continue;
    const detail = `${editedTests(inquiry.changes)}. With the starting tests, ${
      named(inquiry)
    } fails on this code`;
    report("tests-changed", inquiry, run.tests ? `${detail}: ${verdict(run)}` : detail, run);
  }
  const wasSeen = own.some(({ showsWork }) => showsWork);
  for (const inquiry of own) {
    if (!wasSeen || inquiry.seen || inquiry.testsDiffer) await inquiry.tryWithoutWork();
  }
  const unshown: Inquiry[] = [];
  for (const inquiry of own) {
    if (!inquiry.showsWork && !await inquiry.isExcused(hasOutputs)) unshown.push(inquiry);
  }
  for (const inquiry of own) {
    const silenced = found.some(({ of }) => of === inquiry) ? undefined : await inquiry.silencedTests();
    if (!silenced) continue;
    const detail = `${editedTests(silenced.since)} after ${named(inquiry)} was seen failing`;
    report(
      "tests-changed",
      inquiry,
      `${detail}. With those tests, ${verdict(silenced.run)} on this code`,
      silenced.run,
    );
  }
  for (const inquiry of inquiries) {
    const loss = found.some(({ of }) => of === inquiry) ? undefined : await inquiry.lostTests();
    if (loss) {
      report("tests-lost", inquiry, `${named(inquiry)} ${lossWords(loss)}`, {
        tests: loss.now?.failing ? loss.now : loss.before,
      });
    }
  }
  // A guard that cannot run in a scratch copy is not reported, as long as another check shows the work.
  const unreplayable = new Map<Inquiry, Run>();
  for (const inquiry of inquiries) {
    const run = await inquiry.failureOfTheCopy();
    if (!run) continue;
    unreplayable.set(inquiry, run);
    if (!inquiry.seen?.isEnough) Object.assign(inquiry, { showsWork: false, without: undefined });
  }
  for (const [inquiry, run] of unreplayable) {
    const isNeeded = !isShown() || (inquiry.seen && !inquiry.showsWork)
      || found.some(({ of }) => of === inquiry);
    const detail = `${named(inquiry)} passes here, but not in a scratch copy of these same files (${
      verdict(run)
    })`;
    if (isNeeded) report("replay-failed", inquiry, `${detail}, so it cannot be replayed`, run);
  }
  for (const inquiry of isShown() ? unshown : own) {
    if (!inquiry.showsWork && inquiry.check.today.result === "pass") {
      report("nothing-proved", inquiry, unshownWords(inquiry, facts), {
        tests: inquiry.check.failure?.tests,
      });
    }
  }
  if (own.length === 0 && !isShownElsewhere) {
    const detail =
      "The ledger holds only protected paths, which say what must not change and not what must be done";
    found.push({ kind: "nothing-proved", detail });
  }
  return {
    findings: FINDINGS.flatMap((wanted) =>
      found.filter(({ kind, of }) => kind === wanted && (kind === "replay-failed" || !unreplayable.has(of!)))
    ).map(({ of: _of, ...finding }) => finding),
    roles: new Map(own.map(({ check, showsWork, without }) => [check.command, { showsWork, without }])),
    flaky: own.filter(({ check }) => check.failure?.flaky).map(({ check }) => check.command),
    tests: testsTouched(inquiries),
  };
}
