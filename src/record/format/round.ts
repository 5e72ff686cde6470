// A round as an evidence file: one line of JSON for programs, then each check for people. Only a proof is written
// so, and it holds no output. Older records hold a file for every round, with output.
import { contract } from "../../../gen/records/round.ts";
import type { CheckRun, Finding, LedgerItem, Round, TestCounts } from "../../../gen/types.ts";
import { fenced, listSome, oneLine, plural } from "../../system/text.ts";
import { accountOf, amountsTo, withLists } from "./account.ts";

/** One run of some checks, on one tree. */
export interface RoundResult {
  startedAt: string;
  tree: string;
  /** The tree when the checks were first started. It differs from `tree` if they changed it and ran again. */
  firstTree: string;
  checks: CheckRun[];
  /** What the checks kept changing. If there is anything, the round proves nothing. */
  changedPaths: string[];
  shell?: string;
}

/** What the gate found for a passing round. */
export interface Proof extends Pick<Round, "start" | "branch" | "basis" | "testFiles"> {
  items: Pick<Round["checks"][number], "id" | "role" | "without" | "account" | "flaky">[];
  findings: Finding[];
}

const HEADER = /^<!-- goal-round (.*) -->/;

export function passCount(checks: Readonly<Round["checks"]>): number {
  return checks.filter(({ result }) => result === "pass").length;
}

/** Whether a round ran all of `items` on `tree`, so that they need not run again. */
export function covers(round: RoundResult, tree: string | undefined, items: readonly LedgerItem[]): boolean {
  return round.tree === tree && items.every(({ id }) => round.checks.some((it) => it.id === id));
}

export function toRound(
  goalID: string,
  { startedAt, tree, firstTree, checks, changedPaths, shell }: RoundResult,
): Round {
  return {
    goalID,
    startedAt,
    tree,
    unstable: changedPaths.length > 0 || undefined,
    firstTree: firstTree === tree ? undefined : firstTree,
    shell,
    checks: checks.map(({ id, result, exitCode, durationMs, tests, output }) => ({
      id,
      result,
      exitCode,
      durationMs,
      tests,
      output,
    })),
  };
}

export function withProof(round: Round, { items, ...proof }: Proof): Round {
  const byID = new Map(items.map((item) => [item.id, item]));
  return { ...round, ...proof, checks: round.checks.map((check) => ({ ...check, ...byID.get(check.id) })) };
}

/** Leaves out all that quotes a check's output, and what only the home needs. */
export function formatHeader(
  { findings: _findings, basis: _basis, worktree: _worktree, ...proof }: Round,
): string {
  const checks = proof.checks.map(({ output: _output, ...check }) => ({
    ...check,
    tests: nameless(check.tests),
    account: check.account
      && withLists(check.account, (tests) => tests.map(({ message: _, ...test }) => test)),
  }));
  return `<!-- goal-round ${JSON.stringify({ ...proof, checks }).replaceAll("-->", "--\\u003e")} -->\n`;
}

export function formatProof(proof: Round, items: readonly LedgerItem[]): string {
  const account = accountOf(proof);
  return [
    formatHeader(proof),
    `# Proof\n\nEvery check passed on the tree \`${proof.tree}\`, starting at ${proof.startedAt}.\n`,
    ...account ? [`The work is ${amountsTo(account)}.\n`] : [],
    ...(proof.caveats ?? []).map(({ kind, detail }) => fenced(`Caveat (${kind}): ${detail}`, "text")),
    ...proof.checks.map(({ id, durationMs, tests, role }) => {
      const { item, verify } = items.find((it) => it.id === id)!;
      const facts = [
        role === "work" ? "fails without the work" : "guard",
        tests && testWords(nameless(tests)!),
        `${durationMs} ms`,
      ];
      return fenced(`# ${oneLine(item)} (${facts.filter(Boolean).join(", ")})\n${verify}`, "sh");
    }),
  ].join("\n");
}

/** Gives nothing unless the text starts with a valid header. */
export function roundHeader(text = ""): Round | undefined {
  const json = HEADER.exec(text)?.[1];
  try {
    const header: unknown = json && JSON.parse(json);
    return contract.validate(header) ? header : undefined;
  } catch {
    return undefined;
  }
}

/** What each check printed, by item ID. Whole fences are consumed, so output cannot pose as a section. */
export function roundOutputs(text: string): Map<string, string> {
  const section = /\n## ([0-9a-f]{16}): .*\n\n.*\n\n(`{3,})sh\n[^]*?\n\2\n\n(`{3,})text\n([^]*?)\n?\3\n/g;
  return new Map([...text.matchAll(section)].map(([, id, , , output]) => [id, output]));
}

export const testsRun = ({ passed, failed }: TestCounts): number => passed + failed;

/** For example "142 tests passed", or "2 of 142 tests failed: adds, subtracts". */
export function testWords(tests: TestCounts): string {
  const { passed, failed, skipped, failing } = tests;
  const names = failing ? `: ${listSome(failing, 5)}` : "";
  const skips = skipped > 0 ? `, ${skipped} skipped` : "";
  if (failed > 0) return `${failed} of ${plural(testsRun(tests), "test")} failed${skips}${names}`;
  return `${passed > 0 ? `${plural(passed, "test")} passed` : "no test ran"}${skips}${
    names && `, errors${names}`
  }`;
}

/** The counts without the failing tests' names, since a record must hold none of a check's output. */
export function nameless(tests: TestCounts | undefined): TestCounts | undefined {
  return tests && { passed: tests.passed, failed: tests.failed, skipped: tests.skipped };
}
