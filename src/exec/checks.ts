// Running checks. Within a round each distinct command runs once, however many items share it.
import type { CheckResult, CheckRun, LedgerItem } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { LIMITS } from "../model/base/limits.ts";
import { clip, oneLine } from "../model/base/text.ts";
import type { RoundResult } from "../model/ledger/round-file.ts";
import { mayExpectFailure, reportingEnv, scriptOf } from "../model/runners/commands.ts";
import { excerpt } from "../model/runners/excerpt.ts";
import { declaresTests } from "../model/runners/files.ts";
import { readSummary, testsRun } from "../model/runners/summary.ts";
import { lstat, startOf } from "../worktree/files.ts";
import type { Tree } from "../worktree/listing.ts";
import { changedSince, readTree } from "../worktree/tree.ts";
import { probeMuteChildren } from "./mute-children.ts";
import { type Exit, runProcess, Tail } from "./process.ts";
import { plainText, redact } from "./redact.ts";
import { withSelfOnPath } from "./self.ts";

export interface CheckSettings {
  root: string;
  env: Record<string, string>;
  timeoutSeconds: number;
  /** A command that takes each check as its last argument. Default: `sh -c`. */
  shell?: string;
  signal: AbortSignal;
  say(text: string): void;
}

export interface RoundSettings extends CheckSettings {
  jobs: number;
  /**
   * Decides a protection, and gives what is wrong or "". It gives nothing for other items. This is not left to a
   * shell, where a weakened test that ran earlier could have replaced `goal`.
   */
  protection(item: LedgerItem, tree: Tree): Promise<string | undefined>;
  now(): string;
  progress(message: string, fractionDone: number): void;
}

export type CommandRun = Omit<CheckRun, keyof LedgerItem>;

/** How much of the end of the output is searched for summaries and failures. */
const KEPT_BYTES = 8 * 1024 * 1024;
/** Redact a wider window than is stored, so that a secret which straddles the cut is still recognised. */
const REDACTION_WINDOW = 8 * LIMITS.excerptBytes;
const SIGN_OF_LIFE_MS = 30_000;

function resultOf({ code, timedOut }: Exit): CheckResult {
  if (timedOut) return "timeout";
  return code === 0 ? "pass" : code === 126 || code === 127 ? "not-run" : "fail";
}

export function argvOf(command: string, shell?: string): string[] {
  const script = scriptOf(command);
  return shell ? ["/bin/sh", "-c", `${shell} "$1"`, "sh", script] : ["sh", "-c", script];
}

/** Runs one command in `settings.root`. `goal` must be on the PATH in `settings.env`. */
export async function runCommand(command: string, settings: CheckSettings): Promise<CommandRun> {
  const { root, shell, signal, env } = settings;
  const tail = new Tail(KEPT_BYTES);
  let waited = 0;
  const ticker = setInterval(() => {
    waited += SIGN_OF_LIFE_MS / 1000;
    settings.say(`Still running after ${waited} s: ${clip(oneLine(command), 40)}`);
  }, SIGN_OF_LIFE_MS);
  const exit = await runProcess({
    argv: argvOf(command, shell),
    cwd: root,
    env: {
      ...env,
      ...reportingEnv(command, !!lstat(`${root}/go.mod`), (name) => env[name] ?? Deno.env.get(name)),
    },
    timeoutMs: settings.timeoutSeconds * 1000,
    signal,
    onOutput: (chunk) => tail.add(chunk),
  }).finally(() => clearInterval(ticker));
  if (signal.aborted) {
    throw new GoalError("interrupted", "Interrupted: the round was not recorded", "Run it again");
  }

  const text = plainText(tail.text());
  let hasSilentFile = false;
  const counted = readSummary(text, (file) => {
    const shouldReport = declaresTests(startOf(file[0] === "/" ? file : `${root}/${file}`, 65536));
    hasSilentFile ||= shouldReport;
    return shouldReport;
  });
  const tests = hasSilentFile && probeMuteChildren() ? undefined : counted;
  if (tests?.failing) tests.failing = (await redact(tests.failing.join("\n"), root)).split("\n");
  const isEmptyPass = exit.code === 0 && tests && !exit.timedOut
    && (testsRun(tests) === 0 || (tests.failed > 0 && !mayExpectFailure(command)));
  const window = excerpt(text, REDACTION_WINDOW, { wholeLines: true });
  return {
    result: isEmptyPass ? "fail" : resultOf(exit),
    exitCode: exit.code,
    durationMs: exit.durationMs,
    tests,
    output: excerpt(await redact(window, root), LIMITS.excerptBytes),
  };
}

/** Refuses a shell that does not run what it is given, or that hides how it ended. */
async function requireHonestShell(settings: CheckSettings): Promise<void> {
  const [yes, no] = [await runCommand("true", settings), await runCommand("false", settings)];
  if (yes.result === "pass" && no.result === "fail") return;
  const fault = yes.result === "pass"
    ? "does not fail for `false`"
    : `fails for \`true\`\n${excerpt(yes.output, 500)}`;
  throw new GoalError(
    "invalid-input",
    `The check shell \`${settings.shell}\` ${fault}`.trim(),
    "Give a command that runs its last argument and exits with its status, such as `bash -c`",
  );
}

async function runChecks(
  items: readonly LedgerItem[],
  settings: RoundSettings,
  tree: Tree,
): Promise<CheckRun[]> {
  const distinct = [...new Map(items.map((item) => [item.verify, item])).values()];
  const runs = new Map<string, CommandRun>();
  async function check(item: LedgerItem): Promise<CommandRun> {
    const started = performance.now();
    const output = await settings.protection(item, tree);
    if (output === undefined) return runCommand(item.verify, settings);
    const durationMs = Math.round(performance.now() - started);
    return { result: output ? "fail" : "pass", exitCode: output ? 1 : 0, durationMs, output };
  }
  const queue = distinct.entries();
  async function work(): Promise<void> {
    for (const [index, item] of queue) {
      const failed = [...runs.values()].filter(({ result }) => result !== "pass").length;
      const position = `${index + 1}/${distinct.length}${failed ? `, ${failed} failed` : ""}`;
      settings.progress(`Check ${position}: ${oneLine(item.item)}`, runs.size / distinct.length);
      runs.set(item.verify, await check(item));
    }
  }
  await Promise.all(Array.from({ length: Math.min(settings.jobs, distinct.length) }, work));
  return items.map((item) => ({ ...item, ...runs.get(item.verify)! }));
}

/** Runs checks on one tree, and gives that tree too. If they change it, as a first build may, they get one more try. */
export function runRound(
  items: readonly LedgerItem[],
  given: RoundSettings,
  known?: Tree,
): Promise<{ round: RoundResult; tree: Tree }> {
  return withSelfOnPath(async (PATH) => {
    const settings = { ...given, env: { ...given.env, PATH } };
    const { root, shell } = settings;
    if (shell) await requireHonestShell(settings);
    const first = known ?? await readTree(root);
    for (let before = first, triesLeft = 1;; triesLeft--) {
      const startedAt = settings.now();
      const checks = await runChecks(items, settings, before);
      const { tree: after, paths: changed } = await changedSince(root, before);
      if (changed.length === 0 || triesLeft === 0) {
        const tree = changed.length === 0 ? after : before;
        const trees = { tree: tree.fingerprint, firstTree: first.fingerprint };
        return { round: { startedAt, ...trees, checks, changedPaths: changed, shell }, tree };
      }
      before = after;
    }
  }, given.env.PATH);
}
