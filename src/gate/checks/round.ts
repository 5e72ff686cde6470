// Running a round. Each distinct command runs once, however many items share it.
import pLimit from "p-limit";
import type { LedgerItem } from "../../../gen/types.ts";
import type { RoundResult } from "../../record/format/round.ts";
import type { Tree } from "../../record/tree/listing.ts";
import { changedSince, readTree } from "../../record/tree/tree.ts";
import { GoalError } from "../../system/errors.ts";
import { excerpt } from "../../system/excerpt.ts";
import { oneLine } from "../../system/text.ts";
import type { TestReport } from "../ecosystems/report.ts";
import { type CheckSettings, type CommandRun, runCommand } from "./command.ts";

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

export interface ReportedRound extends RoundResult {
  /** By command. */
  reports: ReadonlyMap<string, TestReport>;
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
): Promise<Pick<ReportedRound, "checks" | "reports">> {
  const distinct = [...new Map(items.map((item) => [item.verify, item])).values()];
  const runs = new Map<string, CommandRun>();
  async function check(item: LedgerItem): Promise<CommandRun> {
    const started = performance.now();
    const output = await settings.protection(item, tree);
    if (output === undefined) return runCommand(item.verify, settings);
    const durationMs = Math.round(performance.now() - started);
    return {
      result: output ? "fail" : "pass",
      exitCode: output ? 1 : 0,
      durationMs,
      output,
      report: { unloaded: [] },
    };
  }
  const limit = pLimit(settings.jobs);
  await limit.map(distinct, async (item, index) => {
    const failed = [...runs.values()].filter(({ result }) => result !== "pass").length;
    const position = `${index + 1}/${distinct.length}${failed ? `, ${failed} failed` : ""}`;
    settings.progress(`Check ${position}: ${oneLine(item.item)}`, runs.size / distinct.length);
    runs.set(item.verify, await check(item));
  }).finally(limit.clearQueue);
  const checks = items.map((item) => {
    const { report: _, ...run } = runs.get(item.verify)!;
    return { ...item, ...run };
  });
  return { checks, reports: new Map([...runs].map(([command, { report }]) => [command, report])) };
}

/** Runs checks on one tree, and gives that tree too. If they change it, as a first build may, they get one more try. */
export async function runRound(
  items: readonly LedgerItem[],
  settings: RoundSettings,
  known?: Tree,
): Promise<{ round: ReportedRound; tree: Tree }> {
  const { root, shell } = settings;
  if (shell) await requireHonestShell(settings);
  const first = known ?? await readTree(root);
  for (let before = first, triesLeft = 1;; triesLeft--) {
    const startedAt = settings.now();
    const results = await runChecks(items, settings, before);
    const { tree: after, paths: changed } = await changedSince(root, before);
    if (changed.length === 0 || triesLeft === 0) {
      const tree = changed.length === 0 ? after : before;
      const trees = { tree: tree.fingerprint, firstTree: first.fingerprint };
      return { round: { startedAt, ...trees, ...results, changedPaths: changed, shell }, tree };
    }
    before = after;
  }
}
