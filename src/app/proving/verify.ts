import type { LedgerItem, Verification, VerifyInput } from "../../../gen/types.ts";
import { type CheckSettings, type RoundSettings, runRound } from "../../exec/checks.ts";
import { GoalError, THE_GOAL } from "../../model/base/errors.ts";
import { selectItems } from "../../model/gate/items.ts";
import { roundFailure, withExcerpts } from "../../model/gate/obstacles.ts";
import type { KeptRound } from "../../model/ledger/observations.ts";
import { isProtection, protectedPath, protections, workItems } from "../../model/ledger/protection.ts";
import { type RoundResult, toRound } from "../../model/ledger/round-file.ts";
import { goalID, type GoalRecord } from "../../model/record/record.ts";
import { requireActive, requireVersion } from "../../model/transitions/guards.ts";
import { keepRound, nextRoundNumber } from "../../stores/home/rounds.ts";
import type { Tree } from "../../worktree/listing.ts";
import { childEnv, type Context, type GoalHandle, keyOf } from "../context.ts";
import { OwnWork } from "./own-work.ts";
import { noteRound } from "./sightings.ts";

export interface CheckOptions {
  /** Seconds for each check. */
  timeout: number;
  checkShell?: string;
  /** How many checks run side by side. */
  jobs?: number;
  /** Leave the round out of the home. */
  noRecord?: boolean;
  /** A commit to take as the start, in place of the goal's own. */
  start?: string;
}

export interface Checked {
  round: RoundResult;
  tree: Tree;
  /** The round's path in the home, if it was stored. */
  path?: string;
  /** All of the goal's stored rounds, this one included. Empty if this one was not stored. */
  rounds: KeptRound[];
}

export function checkSettings(goal: GoalHandle, { timeout, checkShell }: CheckOptions): CheckSettings {
  const { root, system: { say, interruption } } = goal.ws;
  return {
    root,
    env: childEnv(goal),
    timeoutSeconds: timeout,
    shell: checkShell,
    signal: interruption(),
    say,
  };
}

function roundSettings(goal: GoalHandle, record: GoalRecord, options: CheckOptions): RoundSettings {
  const { root, system: { now, progress } } = goal.ws;
  const works = new Map<Tree, Promise<OwnWork>>();
  async function protection(item: LedgerItem, tree: Tree): Promise<string | undefined> {
    const [path, frozen] = [protectedPath(item), protections(record).get(item.verify)];
    if (frozen) {
      const { isUnchanged } = await import("../../worktree/protected-paths.ts");
      const breach = `${frozen.path} has changed since it was protected. Undo that, or supersede the goal\n`;
      return await isUnchanged(root, frozen) ? "" : breach;
    }
    if (path === undefined) return undefined;
    if (!works.has(tree)) works.set(tree, OwnWork.read(goal, record, tree, options.start));
    return (await works.get(tree)!).breachOf(path);
  }
  return { ...checkSettings(goal, options), jobs: options.jobs ?? 1, protection, now, progress };
}

/** Runs checks of a goal, and keeps the round. No lock is held, and the record does not change. */
export async function checkItems(
  goal: GoalHandle,
  record: GoalRecord,
  options: CheckOptions,
  items: readonly LedgerItem[] = record.goal.spec.ledger ?? [],
  known?: Tree,
): Promise<Checked> {
  const number = nextRoundNumber(goal.home, keyOf(goal));
  const { round, tree } = await runRound(items, roundSettings(goal, record, options), known);
  const own = new Set(record.goal.spec.ledger?.map(({ id }) => id));
  const kept = { ...round, checks: round.checks.filter(({ id }) => own.has(id)) };
  if (options.noRecord || kept.checks.length === 0) return { round, tree, rounds: [] };
  if (round.changedPaths.length === 0) await noteRound(goal, record, kept, tree);
  return { round, tree, ...keepRound(goal.home, keyOf(goal), record.goal, toRound(goal.id, kept), number) };
}

/** Runs the checks of many goals on this tree, each distinct command once, and records nothing. */
export async function checkGoals(
  context: Context,
  records: readonly GoalRecord[],
  options: CheckOptions,
): Promise<Map<string, RoundResult>> {
  // A check that looks at its own goal gives each goal another answer, so it cannot be shared.
  const looksAtGoal = (record: GoalRecord) =>
    workItems(record).some(({ verify }) => /GOAL_DIR|\bgoal /.test(verify));
  const groups = [records.filter((it) => !looksAtGoal(it)), ...records.filter(looksAtGoal).map((it) => [it])];
  const rounds = new Map<string, RoundResult>();
  for (const group of groups.filter(({ length }) => length > 0)) {
    const settings = roundSettings({ ...context, id: goalID(group[0]) }, group[0], options);
    const { round } = await runRound(group.flatMap(workItems), settings);
    const checks = new Map(round.checks.map((check) => [check.id, check]));
    for (const it of group) {
      rounds.set(goalID(it), { ...round, checks: workItems(it).map(({ id }) => checks.get(id)!) });
    }
  }
  return rounds;
}

export async function verifyGoal(goal: GoalHandle, input: VerifyInput): Promise<Verification> {
  const record = await goal.goals.read(goal.id);
  requireVersion(record, input.expectedResourceVersion);
  if (!input.noRecord) requireActive(record);
  const items = input.item.length > 0 ? selectItems(record, input.item) : record.goal.spec.ledger;
  if (!items) {
    throw new GoalError(
      "criteria-unmet",
      `Cannot verify "${goal.id}": its ledger is empty`,
      `Run \`goal ledger add ${THE_GOAL} --item TEXT --verify COMMAND\``,
    );
  }
  // A closed goal's paths are no longer protected, so those items are left out.
  const binding = items.filter((item) => record.goal.status.outcome === "open" || !isProtection(item));
  const { round, path } = await checkItems(goal, record, input, binding);
  return {
    goalID: goal.id,
    resourceVersion: record.goal.metadata.resourceVersion,
    passed: !roundFailure(round),
    tree: round.tree,
    items: withExcerpts(round.checks),
    changedPaths: round.changedPaths.length > 0 ? round.changedPaths : undefined,
    evidence: path,
  };
}
