// Makes in the lab the runs that the accounts of passing checks need.
import type { CheckRun, ErrorCode } from "../../gen/types.ts";
import { GoalError } from "../system/errors.ts";
import { clip, oneLine } from "../system/text.ts";
import { judgedBy } from "./checks/check-text.ts";
import type { CheckSettings, CommandRun } from "./checks/command.ts";
import type { TestReport } from "./ecosystems/report.ts";
import { labOverlay } from "./lab/changes.ts";
import { withLab } from "./lab/lab.ts";
import type { Inquired } from "./verdict/findings.ts";
import { type Check, inquire, inquireUnreplayed, keyOfOverlay, unreplayable } from "./verdict/inquiry.ts";
import type { Run } from "./verdict/runs.ts";
import type { VersionOverlay } from "./verdict/versions.ts";
import type { OwnWork } from "./work/own-work.ts";

/** A command that has just passed on today's tree. */
export interface Passed
  extends Pick<CheckRun, "verify" | "durationMs">, Pick<Check, "isForeign" | "accounted" | "needsEveryRun">
{
  report: TestReport;
}

const LASTING: readonly ErrorCode[] = ["not-found", "invalid-input"];

function runOf({ result, exitCode, report, output }: CommandRun): Run {
  const hasFailed = result !== "pass" && !report.foundNothing && (exitCode !== 0 || !!report.counts?.failed);
  return { hasFailed: hasFailed || result === "timeout", report, output };
}

async function checkOf(work: OwnWork, { verify, report, ...rest }: Passed): Promise<Check> {
  const today = { hasFailed: false, report, output: "" };
  return { command: verify, changes: await work.classified(verify), today, ...rest };
}

/** `checks` are distinct, and in the order in which they ran. */
export function replayChecks(
  work: OwnWork,
  checks: readonly Passed[],
  settings: CheckSettings,
): Promise<Inquired[]> {
  const { context: { ws }, today, contents } = work;
  const mayBuild = ({ verify, report }: Passed) => !report.counts && judgedBy(verify) === "tests";
  return withLab({ root: ws.root, today, contents }, async (lab) => {
    const runs = new Map<string, Run>();

    /** Earlier checks may build what this one needs, so they run first. Their own inquiries then reuse those runs. */
    async function replay(check: Passed, overlay: VersionOverlay, onStart: boolean): Promise<Run> {
      const steps = [...checks.slice(0, checks.indexOf(check)).filter(mayBuild), check];
      const version = keyOfOverlay(overlay);
      for (const [index, { verify, durationMs: todayMs }] of steps.entries()) {
        if (runs.has(version + verify)) continue;
        ws.system.progress(
          `Replaying ${onStart ? "without the work" : "in a copy"}: ${clip(oneLine(verify), 60)}`,
        );
        const head = onStart ? work.start.snapshot.commit : undefined;
        const after = steps.slice(0, index).map((step) => step.verify);
        const run = await lab.run(verify, { overlay: labOverlay(overlay), head, after, todayMs }, settings);
        runs.set(version + verify, { ...runOf(run), isCopy: lab.isCopy });
      }
      return runs.get(version + check.verify)!;
    }

    const inquiries: Inquired[] = [];
    for (const passed of [...checks].reverse()) {
      const check = await checkOf(work, passed);
      const inquiry = await inquire(check, (overlay, onStart) => replay(passed, overlay, onStart)).catch(
        (error) => {
          // The lab could not lay a version out. Its other failures, such as a full disk, go away when tried again.
          if (error instanceof GoalError && LASTING.includes(error.code)) {
            return unreplayable(check, error.message);
          }
          throw error;
        },
      );
      inquiries.unshift({ check, ...inquiry });
    }
    return inquiries;
  });
}

/** For a project whose settings forbid replays. `failed` are the commands that `verify` saw fail on the start. */
export function judgeUnreplayed(
  work: OwnWork,
  checks: readonly Passed[],
  failed: readonly string[],
): Promise<Inquired[]> {
  return Promise.all(checks.map(async (passed) => {
    const check = await checkOf(work, passed);
    return { check, ...inquireUnreplayed(check, failed.includes(passed.verify)) };
  }));
}
