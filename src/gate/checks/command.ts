// Running one check.
import type { CheckResult, CheckRun, LedgerItem } from "../../../gen/types.ts";
import { testsRun } from "../../record/format/round.ts";
import { GoalError } from "../../system/errors.ts";
import { excerpt } from "../../system/excerpt.ts";
import { lstat, startOf } from "../../system/files.ts";
import { LIMITS } from "../../system/limits.ts";
import { type Exit, runProcess, Tail } from "../../system/process.ts";
import { plainText, redact } from "../../system/secrets/leaks.ts";
import { clip, oneLine } from "../../system/text.ts";
import { declaresTests } from "../ecosystems/files.ts";
import { readSummary } from "../ecosystems/summary.ts";
import { mayExpectFailure, reportingEnv } from "./commands.ts";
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
  signal: AbortSignal;
  say(text: string): void;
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
    argv: [...settings.wrap ?? [], ...argvOf(command, shell)],
    cwd: root,
    env: {
      ...env,
      ...reportingEnv(command, !!lstat(`${root}/go.mod`), (name) => env[name] ?? Deno.env.get(name)),
    },
    timeoutMs: settings.timeoutSeconds * 1000,
    signal,
    leavesNothing: settings.leavesNothing,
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

// Codex's sandbox discards what a Node process prints to its parent. node:test then gets its files' statuses but none
// of their tests, so its counts mean nothing there.

const PROBE =
  `process.exit(require("child_process").spawnSync(process.execPath, ["-p", "1"]).stdout?.length ? 0 : 7)`;

let isMute: boolean | undefined;

/** Finds out whether that is so here. It costs two starts of Node, so ask only when a file has reported no test. */
function probeMuteChildren(): boolean {
  try {
    return isMute ??=
      new Deno.Command("node", { args: ["-e", PROBE], stdin: "null" }).outputSync().code === 7;
  } catch {
    return false;
  }
}

export const foundMuteChildren = (): boolean => !!isMute;
