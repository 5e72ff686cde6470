// Runs the checks without some pieces, and says what their answer is worth.
import type { NamedTest } from "../../../gen/types.ts";
import { judgedBy } from "../../gate/checks/check-text.ts";
import type { CheckSettings, CommandRun } from "../../gate/checks/command.ts";
import { ENDED_EARLY } from "../../gate/ecosystems/report.ts";
import type { Overlay } from "../../gate/lab/contents.ts";
import { Lab } from "../../gate/lab/lab.ts";
import { GoalError } from "../../system/errors.ts";
import { clip, oneLine } from "../../system/text.ts";
import type { Outcome } from "./search.ts";

export interface ProbedCheck {
  command: string;
  /** What the gate saw when it replayed the check on these same files: its time, and the tests that need the work. */
  proof?: { durationMs: number; failures: readonly NamedTest[] };
}

/** What runners print at once when a test fails. */
const FIRST_FAILURE = /^\s*(?:not ok \d+(?!.*# TODO)|--- FAIL: |test \S+ \.\.\. FAILED)/m;
const BUILD_FAILURE =
  /\b(?:Syntax|Indentation|Import|ModuleNotFound|Load)Error\b|Cannot find module|[Ss]yntax error|error TS\d|error\[E\d|: (?:fatal )?error: |undefined reference|COMPILATION ERROR|build failed/;

/** Beyond twice the time that building and testing have needed, and this much more, the code is taken to hang. */
const SLACK_MS = 500;

const failureOf = ({ name, message }: NamedTest): string => `${name} ${message}`;

/** The tests that failed and said how. If none did and the runner crashed or hung, the one that it was in. */
function failuresIn({ report: { tests = [] }, output }: CommandRun): string[] {
  const failed = tests.filter(({ status, message }) => status === "fail" && message);
  const told = failed.filter(({ message }) => message !== ENDED_EARLY);
  return (told.length > 0 || FIRST_FAILURE.test(output) ? told : failed.slice(-1)).map(failureOf);
}

/** Whether the code could not be built or loaded. `green` is a run of the same check that passed. */
function isBroken(command: string, { result, report, output }: CommandRun, green: CommandRun): boolean {
  if (result === "timeout" || report.tests?.some(({ status }) => status === "fail")) return false;
  return judgedBy(command) === "settings" || report.unloaded.length > 0
    || (green.report.tests ? !report.tests?.length : BUILD_FAILURE.test(output));
}

export class Trials {
  runs = 0;
  private stopAt: RegExp | undefined = FIRST_FAILURE;
  /** Each check's run from the first time that all passed in this lab. */
  private greens?: CommandRun[];
  /** By check and file: the longest run that got as far as the tests, with another version of that file to build. */
  private readonly longest = new Map<string, number>();

  /** `deadline` is in the time of `performance.now`. */
  constructor(
    private readonly lab: Lab,
    private readonly checks: readonly ProbedCheck[],
    private readonly settings: CheckSettings,
    private readonly deadline: number,
  ) {}

  /** Gives nothing if the time runs out. */
  async attempt(overlay: Overlay): Promise<Outcome | undefined> {
    if (this.checks.some(({ proof }) => !proof) && !await this.control()) return undefined;
    const { stopAt } = this;
    const runs = await this.run(overlay);
    if (!runs) return undefined;
    const last = runs.length - 1;
    const [run, { command, proof }] = [runs[last], this.checks[last]];
    if (run.result === "pass") return { kind: "green" };
    const failures = failuresIn(run);
    if (failures.length > 0) {
      // If the gate saw a test fail in just this way, the failure has repeated.
      const isCertain = proof?.failures.some((it) => failures.includes(failureOf(it)));
      return { kind: "noticed", failure: failures[0], isCertain };
    }
    if (!await this.control()) return undefined;
    if (stopAt !== this.stopAt) return this.attempt(overlay);
    if (judgedBy(command) === "nothing") return { kind: "noticed", isCertain: true };
    return { kind: isBroken(command, run, this.greens![last]) ? "broken" : "noticed" };
  }

  /** A failure that the gate cannot vouch for means something only if the checks can pass here. False if time ran out. */
  private async control(): Promise<boolean> {
    while (!this.greens) {
      const runs = await this.run(new Map());
      if (!runs || this.greens) return !!runs;
      if (!this.stopAt) {
        throw new GoalError(
          "checks-failed",
          `Cannot probe: \`${
            clip(oneLine(this.checks[runs.length - 1].command), 60)
          }\` fails on the work as it is`,
          "Probe once the checks pass, in a copy of the project too",
        );
      }
      // A passing test may print what looks like a failure.
      this.stopAt = undefined;
    }
    return true;
  }

  /** Runs the checks up to the first that fails. */
  private async run(overlay: Overlay): Promise<CommandRun[] | undefined> {
    const { lab, checks, deadline, stopAt, longest } = this;
    const env = { ...this.settings.env, PYTEST_ADDOPTS: `${Deno.env.get("PYTEST_ADDOPTS") ?? ""} -x` };
    const runs: CommandRun[] = [];
    for (const [index, { command, proof }] of checks.entries()) {
      const left = deadline - performance.now();
      if (left <= 0) return undefined;
      const todayMs = this.greens?.[index].durationMs ?? proof?.durationMs ?? Infinity;
      const keys = [...overlay.keys()].map((file) => `${index} ${file}`);
      const rebuiltMs = keys.length > 0
        ? Math.max(...keys.map((key) => longest.get(key) ?? Infinity))
        : Infinity;
      const timeoutSeconds = Math.min(
        this.settings.timeoutSeconds,
        left / 1000,
        (2 * (todayMs + rebuiltMs) + SLACK_MS) / 1000,
      );
      const after = checks.slice(0, index).map((it) => it.command);
      const run = await lab.run(
        command,
        { overlay, after, todayMs },
        { ...this.settings, env, timeoutSeconds, stopAt },
      );
      if (run.result === "timeout" && performance.now() >= deadline) return undefined;
      if (run.result === "pass" || (run.result === "fail" && run.report.tests?.length)) {
        for (const key of keys) longest.set(key, Math.max(longest.get(key) ?? 0, run.durationMs));
      }
      runs.push(run);
      if (run.result !== "pass") break;
    }
    this.runs++;
    if (runs.at(-1)!.result === "pass") this.greens ??= runs;
    return runs;
  }
}
