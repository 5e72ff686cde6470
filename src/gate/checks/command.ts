// Running one check.
import type { CheckResult, CheckRun, LedgerItem, TestCounts } from "../../../gen/types.ts";
import { testsRun } from "../../record/format/round.ts";
import { GoalError } from "../../system/errors.ts";
import { excerpt } from "../../system/excerpt.ts";
import { withTemporaryFolder } from "../../system/files.ts";
import { LIMITS } from "../../system/limits.ts";
import { type Exit, runProcess, Tail } from "../../system/process.ts";
import { plainText, redact } from "../../system/secrets/leaks.ts";
import { clip, mapStrings, oneLine } from "../../system/text.ts";
import { askForNames, gatherTraces, projectAt, readReport } from "../ecosystems/names.ts";
import type { TestReport } from "../ecosystems/report.ts";
import { judgedBy, mayExpectFailure } from "./check-text.ts";
import { argvOf } from "./shell.ts";

export interface CheckSettings {
  root: string;
  env: Record<string, string>;
  timeoutSeconds: number;
  /** A command that takes each check as its last argument. Default: `bash -c`. */
  shell?: string;
  /** A program and its arguments, through which the shell is started. */
  wrap?: readonly string[];
  /** Where the files that the command writes under `root` are found afterwards. Default: there. */
  writesTo?: string;
  /** End daemons that the command started, too. */
  leavesNothing?: boolean;
  /** The command is ended as soon as it prints this. */
  stopAt?: RegExp;
  signal: AbortSignal;
  say(text: string): void;
}

export type CommandRun = Omit<CheckRun, keyof LedgerItem> & { report: TestReport };

/** How much of the end of the output is searched for summaries and failures. */
const KEPT_BYTES = 8 * 1024 * 1024;
/** Redact a wider window than is stored, so that a secret which straddles the cut is still recognised. */
const REDACTION_WINDOW = 8 * LIMITS.excerptBytes;
const MOST_FAILING = 10;
const SIGN_OF_LIFE_MS = 30_000;

function resultOf({ code, timedOut }: Exit): CheckResult {
  if (timedOut) return "timeout";
  return code === 0 ? "pass" : code === 126 || code === 127 ? "not-run" : "fail";
}

async function execute(
  command: string,
  settings: CheckSettings,
  asking: ReturnType<typeof askForNames>,
): Promise<Exit & { output: string }> {
  const { root, shell, signal, leavesNothing } = settings;
  const tail = new Tail(KEPT_BYTES);
  const stop = new AbortController();
  let waited = 0;
  const ticker = setInterval(() => {
    waited += SIGN_OF_LIFE_MS / 1000;
    settings.say(`Still running after ${waited} s: ${clip(oneLine(command), 40)}`);
  }, SIGN_OF_LIFE_MS);
  const exit = await runProcess({
    argv: [...settings.wrap ?? [], ...asking.wrap, ...argvOf(command, shell)],
    cwd: root,
    env: { ...settings.env, ...asking.env },
    timeoutMs: settings.timeoutSeconds * 1000,
    signal: AbortSignal.any([signal, stop.signal]),
    leavesNothing,
    onOutput(chunk) {
      tail.add(chunk);
      if (settings.stopAt?.test(new TextDecoder().decode(chunk))) stop.abort();
    },
  }).finally(() => clearInterval(ticker));
  if (signal.aborted) {
    throw new GoalError("interrupted", "Interrupted: the round was not recorded", "Run it again");
  }
  return { ...exit, code: exit.code || Number(stop.signal.aborted), output: plainText(tail.text()) };
}

/** Redacts all of a report's texts in one pass. If a secret seems to span two of them, each gets its own. */
async function redacted(report: TestReport, root: string): Promise<TestReport> {
  const texts = new Set<string>();
  mapStrings(report, (text) => (texts.add(text), text));
  const clean = (await redact([...texts].join("\n\u241e\n"), root)).split("\n\u241e\n");
  const pairs = new Map<string, string>();
  for (const [index, text] of [...texts].entries()) {
    pairs.set(text, clean.length === texts.size ? clean[index] : await redact(text, root));
  }
  return mapStrings(report, (text) => pairs.get(text)!);
}

/** The counts, with the names of the first few tests and files that failed. */
function countsOf({ counts, tests = [], unloaded }: TestReport): TestCounts | undefined {
  const failed = tests.filter(({ status }) => status === "fail").map(({ name }) => name);
  const failing = [...failed, ...unloaded.flatMap(({ file }) => file ?? [])].slice(0, MOST_FAILING);
  return counts && failing.length > 0
    ? { ...counts, failing: failing.map((name) => clip(name, 120)) }
    : counts;
}

/** Runs one command in `settings.root`. */
export function runCommand(command: string, settings: CheckSettings): Promise<CommandRun> {
  const { root } = settings;
  return withTemporaryFolder(async (folder) => {
    const exit = await execute(command, settings, askForNames(command, folder, root, settings.env));
    const traces = {
      ...await gatherTraces(folder, judgedBy(command) === "nothing" ? undefined : settings.writesTo ?? root),
      output: exit.output,
      hasFailed: exit.code !== 0,
      roots: [Deno.realPathSync(root), root],
    };
    const report = await redacted(await readReport(traces, projectAt(root)), root);
    const tests = countsOf(report);
    const isEmptyPass = exit.code === 0 && tests && !exit.timedOut
      && (testsRun(tests) === 0 || (tests.failed > 0 && !mayExpectFailure(command)));
    const window = excerpt(exit.output, REDACTION_WINDOW, { wholeLines: true });
    return {
      result: isEmptyPass ? "fail" : resultOf(exit),
      exitCode: exit.code,
      durationMs: exit.durationMs,
      tests,
      report,
      output: excerpt(await redact(window, root), LIMITS.excerptBytes),
    };
  });
}
