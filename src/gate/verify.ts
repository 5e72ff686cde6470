import type { LedgerItem, Recheck, Verification, VerifyInput } from "../../gen/types.ts";
import { readRegressions, writeRegressions } from "../backlog/standings.ts";
import {
  childEnv,
  type Context,
  type GoalHandle,
  keyOf,
  limitedToRoot,
  warnOfBroken,
} from "../record/context.ts";
import type { KeptRound } from "../record/format/ledger-view.ts";
import { goalID, type GoalRecord } from "../record/format/record.ts";
import { toRound } from "../record/format/round.ts";
import { isProtection, protectedPath, protections, workItems } from "../record/format/terms.ts";
import { keepRound, nextRoundNumber } from "../record/home/rounds.ts";
import { hasProjectChecks, withProjectItems } from "../record/settings.ts";
import { requireActive, requireVersion } from "../record/transitions/guards.ts";
import { selectItems } from "../record/transitions/items.ts";
import type { Tree } from "../record/tree/listing.ts";
import { readTree } from "../record/tree/tree.ts";
import { GoalError, THE_GOAL } from "../system/errors.ts";
import { excerpt } from "../system/excerpt.ts";
import { clip, listSome, oneLine, plural } from "../system/text.ts";
import type { CheckSettings } from "./checks/command.ts";
import { type ReportedRound, type RoundSettings, runRound } from "./checks/round.ts";
import { roundFailure, withExcerpts } from "./verdict/obstacles.ts";
import { OwnWork } from "./work/own-work.ts";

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
  round: ReportedRound;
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

/** `record` is needed only to decide its protections. */
function roundSettings(goal: GoalHandle, options: CheckOptions, record?: GoalRecord): RoundSettings {
  const { root, system: { now, progress } } = goal.ws;
  const works = new Map<Tree, Promise<OwnWork>>();
  async function protection(item: LedgerItem, tree: Tree): Promise<string | undefined> {
    if (!record) return undefined;
    const [path, frozen] = [protectedPath(item), protections(record).get(item.verify)];
    if (frozen) {
      const { isUnchanged } = await import("../record/tree/disk-listing.ts");
      const breach = `${frozen.path} has changed since it was protected. Undo that, or supersede the goal\n`;
      return await isUnchanged(root, frozen) ? "" : breach;
    }
    if (path === undefined) return undefined;
    if (!works.has(tree)) works.set(tree, OwnWork.read(goal, record, tree, options.start));
    return (await works.get(tree)!).breachOf(path);
  }
  return { ...checkSettings(goal, options), jobs: options.jobs ?? 1, protection, now, progress };
}

/** All that the goal must pass. `known` is the present tree, if the caller has just read it. */
export async function goalItems(goal: GoalHandle, record: GoalRecord, known?: Tree): Promise<LedgerItem[]> {
  const { spec: { ledger = [] }, status: { outcome } } = record.goal;
  // Reading the start takes time. If the work has removed the settings, `finish` still finds them there.
  if (outcome !== "open" || !await hasProjectChecks(goal.ws)) return ledger;
  const work = await OwnWork.read(goal, record, known ?? await readTree(goal.ws.root));
  return withProjectItems(ledger, await work.settings());
}

/** Runs checks of a goal, by default all, and keeps the round. No lock is held, and the record does not change. */
export async function checkItems(
  goal: GoalHandle,
  record: GoalRecord,
  options: CheckOptions,
  items?: readonly LedgerItem[],
  known?: Tree,
): Promise<Checked> {
  const number = nextRoundNumber(goal.home, keyOf(goal));
  const first = known ?? await readTree(goal.ws.root);
  const chosen = items ?? await goalItems(goal, record, first);
  const { round, tree } = await runRound(chosen, roundSettings(goal, options, record), first);
  if (options.noRecord || chosen.length === 0) return { round, tree, rounds: [] };
  return { round, tree, ...keepRound(goal.home, keyOf(goal), record.goal, toRound(goal.id, round), number) };
}

/** Runs the checks of many goals and any `others` on this tree, each distinct command once, and records nothing. */
export async function checkGoals(
  context: Context,
  records: readonly GoalRecord[],
  options: CheckOptions,
  others: readonly LedgerItem[] = [],
): Promise<{ goal: GoalHandle; records: GoalRecord[]; round: ReportedRound; tree: Tree }[]> {
  // A check that looks at its own goal gives each goal another answer, so it cannot be shared.
  const looksAtGoal = (record: GoalRecord) =>
    workItems(record).some(({ verify }) => /GOAL_DIR|\bgoal /.test(verify));
  const groups = [records.filter((it) => !looksAtGoal(it)), ...records.filter(looksAtGoal).map((it) => [it])];
  const rounds = [];
  for (const [index, group] of groups.entries()) {
    const goal = { ...context, id: group[0] ? goalID(group[0]) : "" };
    const items = [...group.flatMap(workItems), ...index === 0 ? others : []];
    if (items.length > 0) {
      rounds.push({ goal, records: group, ...await runRound(items, roundSettings(goal, options)) });
    }
  }
  return rounds;
}

export async function verifyGoal(goal: GoalHandle, input: VerifyInput): Promise<Verification> {
  const record = await goal.goals.read(goal.id);
  requireVersion(record, input.expectedResourceVersion);
  if (!input.noRecord) requireActive(record);
  const tree = await readTree(goal.ws.root);
  const items = input.item.length > 0 ? selectItems(record, input.item) : await goalItems(goal, record, tree);
  if (items.length === 0) {
    throw new GoalError(
      "criteria-unmet",
      `Cannot verify "${goal.id}": its ledger is empty`,
      `Run \`goal ledger add ${THE_GOAL} --item TEXT --verify COMMAND\``,
    );
  }
  // A closed goal's paths are no longer protected, so those items are left out.
  const binding = items.filter((item) => record.goal.status.outcome === "open" || !isProtection(item));
  const { round, path } = await checkItems(goal, record, input, binding, tree);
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

// `verify --all`: do the achieved goals still hold on this tree?

export async function recheck(all: Context, input: VerifyInput): Promise<Recheck> {
  if (input.goal || input.goalDir || input.item.length > 0 || input.expectedResourceVersion) {
    throw new GoalError("usage", "--all cannot go with one goal's name, items or version", "Give only one");
  }
  const context = limitedToRoot(all, input.goalsRoot);
  const { ws, home, goals: store } = context;
  const { goals, broken } = await store.list({ checked: true });
  warnOfBroken(context, broken);
  const records = [];
  // Skip reopened goals, since their successors now own those checks.
  for (const { id } of goals.filter(({ outcome, items, successor }) =>
    outcome === "achieved" && items && !successor
  )) {
    records.push(await store.read(id, { texts: "none" }));
  }
  const rounds = await checkGoals(context, records, input);
  const changedPaths = rounds[0]?.round.changedPaths ?? [];
  const regressed = rounds.flatMap(({ records, round }) => {
    const checks = new Map(round.checks.map((check) => [check.id, check]));
    const failedOf = (it: GoalRecord) =>
      workItems(it).map(({ id }) => checks.get(id)!).filter(({ result }) => result !== "pass");
    return records.map((it) => ({ goalID: goalID(it), items: failedOf(it) }));
  }).filter(({ items }) => items.length > 0);

  if (!input.noRecord && changedPaths.length === 0) {
    const rechecked = new Set(records.map((it) => store.key(goalID(it))));
    writeRegressions(home, [
      ...readRegressions(home).filter(({ key }) => !rechecked.has(key)),
      ...regressed.map(({ goalID, items }) => (
        {
          key: store.key(goalID),
          at: ws.system.now(),
          cause: listSome(items.map(({ item }) => `"${clip(oneLine(item), 80)}"`), 3),
          failures: items.map(({ id, output }) => ({ id, output: excerpt(output, 2048) })),
        }
      )),
    ]);
  }
  // Goals that share a command share its output, which is given once.
  const excerpts = withExcerpts(regressed.flatMap(({ items }) => items));
  return {
    passed: regressed.length + changedPaths.length === 0,
    checked: records.length,
    commands: new Set(rounds.flatMap(({ round }) => round.checks.map(({ verify }) => verify))).size,
    regressed: regressed.map(({ goalID, items }) => ({ goalID, items: excerpts.splice(0, items.length) })),
    changedPaths: changedPaths.length > 0 ? changedPaths : undefined,
  };
}

export function recheckFailure({ regressed, changedPaths }: Recheck): GoalError | undefined {
  if (changedPaths) return roundFailure({ checks: [], changedPaths });
  if (regressed.length === 0) return undefined;
  return new GoalError(
    "checks-failed",
    `${plural(regressed.length, "achieved goal has", "achieved goals have")} regressed: ${
      listSome(regressed.map(({ goalID }) => goalID))
    }`,
    `Mend the code and recheck, or take the goal up again with \`goal reopen ${
      regressed[0].goalID
    } --reason TEXT\``,
  );
}
