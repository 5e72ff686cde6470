// Tries a branch as one piece of work: each distinct command is run and replayed once, whatever goals have it.
import type { Caveat, CheckRun, LedgerItem, NamedTest, TestAccount } from "../../../gen/types.ts";
import { hasFailed, passedIn } from "../../gate/gate.ts";
import { judgeUnreplayed, replayChecks } from "../../gate/replay.ts";
import {
  type Inquired,
  needsShowing,
  needsTheLab,
  shows,
  testFindings,
} from "../../gate/verdict/findings.ts";
import { proseCriteria } from "../../gate/verdict/obstacles.ts";
import { loadFailure, mayHold, testsOf } from "../../gate/verdict/runs.ts";
import { checkGoals, type CheckOptions, checkSettings } from "../../gate/verify.ts";
import { accountsOf } from "../../gate/work/others.ts";
import { OwnWork } from "../../gate/work/own-work.ts";
import { isAncestor } from "../../git/commits.ts";
import type { Context } from "../../record/context.ts";
import { isListed, joinAccounts, type ListName } from "../../record/format/account.ts";
import { caveat, caveatsOf } from "../../record/format/caveats.ts";
import { acceptingRound } from "../../record/format/integrity.ts";
import { type GoalRecord } from "../../record/format/record.ts";
import { protectedPath, typeOf, workItems } from "../../record/format/terms.ts";
import { projectItems } from "../../record/settings.ts";
import { readTree } from "../../record/tree/tree.ts";
import { clip, oneLine } from "../../system/text.ts";
import type { Remark } from "./changes.ts";

/** A goal that the branch achieves with checks, and what its record says of each command. */
export interface Achiever {
  record: GoalRecord;
  accounts: Map<string, TestAccount>;
}

export interface Trial {
  work: OwnWork;
  /** In the order of their proofs. */
  goals: Achiever[];
  checks: CheckRun[];
  changedPaths: string[];
  /** Of the commands that passed. */
  inquiries: Inquired[];
  /** Replays some of those commands from another commit. */
  inquireFrom(commit: string, commands: readonly string[]): Promise<Inquired[]>;
}

export async function tryBranch(
  context: Context,
  mergeBase: string,
  achieved: readonly GoalRecord[],
  options: CheckOptions,
): Promise<Trial> {
  const provenAt = (record: GoalRecord) => Date.parse(acceptingRound(record)?.startedAt ?? "") || 0;
  const records = achieved.filter(({ goal }) => goal.spec.ledger).sort((a, b) => provenAt(a) - provenAt(b));
  const first = await OwnWork.since(context, mergeBase, await readTree(context.ws.root));
  const settings = await first.settings();
  const rounds = await checkGoals(context, records, options, projectItems(settings));
  const today = rounds.at(-1)?.tree ?? first.today;
  const work = today.fingerprint === first.today.fingerprint
    ? first
    : await OwnWork.since(context, mergeBase, today);

  async function inquire(since: OwnWork, commands?: readonly string[]): Promise<Inquired[]> {
    const inquiries: Inquired[] = [];
    for (const { goal, round } of rounds) {
      const checks = round.checks.filter((it) =>
        !hasFailed({ ...round, checks: [it] }) && commands?.includes(it.verify) !== false
      );
      const passed = passedIn({ ...round, checks }).map((it) => ({
        ...it,
        needsEveryRun: records.length > 1,
      }));
      inquiries.push(
        ...settings.replay
          ? await replayChecks(since, passed, checkSettings(goal, options))
          : await judgeUnreplayed(since, passed, []),
      );
    }
    return inquiries;
  }
  return {
    work,
    goals: records.map((record) => ({ record, accounts: accountsOf(record, today.files) })),
    checks: rounds.flatMap(({ round }) => round.checks),
    changedPaths: rounds.flatMap(({ round }) => round.changedPaths),
    inquiries: await inquire(work),
    inquireFrom: async (commit, commands) => inquire(await OwnWork.since(context, commit, today), commands),
  };
}

export const inquiryOf = ({ inquiries }: Trial, { verify }: LedgerItem): Inquired | undefined =>
  inquiries.find(({ check }) => check.command === verify);

/** With no goal to say that it is a refactor, the branch gets the benefit of the doubt. */
export function branchAccount({ inquiries, goals }: Trial): TestAccount | undefined {
  return joinAccounts(
    inquiries.map(({ account, renamed = account }) => goals.length > 0 ? account : renamed),
  );
}

const listedBy = ({ accounts }: Achiever, ...lists: ListName[]): NamedTest[] =>
  [...accounts.values()].flatMap((account) => lists.flatMap((list) => account[list] ?? []));

/** Whether the goal owns up to altering the test, in a way that its type or one of its caveats covers. */
function answersFor(goal: Achiever, test: NamedTest, list: ListName): boolean {
  const { record, accounts } = goal;
  const hasCaveat = caveatsOf(record).some(({ kind }) => kind.startsWith("tests-"));
  const { changed = [], removed = [] } = acceptingRound(record)?.testFiles ?? {};
  // A proof of an earlier release names only files.
  if (accounts.size === 0) {
    return hasCaveat && (!test.file || [...changed, ...removed].includes(test.file));
  }
  const [type, lists] = [typeOf(record), (name: ListName) => isListed(listedBy(goal, name), test)];
  return (hasCaveat && lists("silenced"))
    || (list !== "silenced" && (hasCaveat || type === "change") && lists(list))
    || (list === "changed" && !needsShowing(type) && lists("edited"));
}

/** The tests that a goal added and that have gone since, which no comparison with the merge base can find. */
function lostAdditions(trial: Trial): NamedTest[] {
  const claimed = trial.goals.flatMap((goal) => listedBy(goal, "added"));
  // A new test that no goal has added may be one of theirs under another name.
  const successors = trial.inquiries.flatMap(({ account }) => account.added ?? []).filter((it) =>
    !isListed(claimed, it)
  );
  return trial.goals.flatMap(({ accounts }) => [...accounts]).flatMap(([command, { added = [] }]) => {
    const inquiry = trial.inquiries.find(({ check }) => check.command === command);
    if (inquiry?.account.judgedBy !== "names") return [];
    const passing = testsOf(inquiry.check.today).filter(({ status }) => status === "pass");
    return added.filter((test) =>
      !test.count && test.name !== clip(oneLine(command), 200)
      && !passing.some(({ name }) => name === test.name)
      && !successors.some(({ file }) => mayHold(test.file, file))
    );
  });
}

/**
 * Whether a test looks changed only since one goal's rename keeps the starting tests from loading, while its file was
 * edited by a goal whose own replays vouched for it. That holds only if nothing has changed since the last proof.
 */
function isVouchedFor({ goals, inquiries, work }: Trial, test: NamedTest): boolean {
  const proofs = goals.map(({ record }) => acceptingRound(record));
  return proofs.at(-1)?.tree === work.today.fingerprint
    && inquiries.some(({ startingTests }) => startingTests && loadFailure(startingTests, test) !== undefined)
    && proofs.some((proof) => proof?.testFiles?.changed?.includes(test.file!));
}

/** One finding for each test that the branch alters, and that no goal accounts for. */
export function unaccountedTests(trial: Trial): (Remark & { silences?: boolean })[] {
  const { goals } = trial;
  const account = joinAccounts([
    ...[branchAccount(trial) ?? []].flat(),
    { judgedBy: "names", passing: 0, removed: lostAdditions(trial) },
  ])!;
  const renamed = goals.flatMap((it) => listedBy(it, "edited", "changed")).filter(({ renamedTo }) =>
    renamedTo
  );
  const isAnswered = (test: NamedTest, list: ListName): boolean =>
    goals.some((goal) => answersFor(goal, test, list))
    || (list === "removed" && isListed(renamed, test))
    || (list === "changed" && goals.length > 1 && isVouchedFor(trial, test))
    // A test that one goal fixed and another then changed looks silenced from the merge base.
    || (list === "silenced" && goals.some((it) => isListed(listedBy(it, "fixed"), test))
      && isAnswered(test, "changed"));
  return (["silenced", "changed", "removed"] as const).flatMap((list) =>
    (account[list] ?? []).filter((test) => !isAnswered(test, list))
      .flatMap((test) => testFindings({ judgedBy: "names", passing: 0, [list]: [test] }, "feature"))
      .map(({ kind, detail, failure, silences }) => ({
        kind,
        detail: [detail, failure].join("\n").trim(),
        silences,
      }))
  );
}

/** The tests by which a goal's proof shows its work. One that an earlier goal with the same start has is not its own. */
function showingTests(goal: Achiever, { goals }: Trial, command: string): NamedTest[] {
  const startOf = ({ record }: Achiever) => acceptingRound(record)?.start?.tree;
  const taken = goals.slice(0, goals.indexOf(goal)).filter((other) => startOf(other) === startOf(goal))
    .flatMap(({ accounts }) => accounts.get(command)?.shownBy ?? []);
  const { shownBy = [], removed = [] } = goal.accounts.get(command) ?? {};
  return [
    ...shownBy,
    ...typeOf(goal.record) === "change" ? removed.filter(({ withItsCode }) => withItsCode) : [],
  ]
    .filter((test) => !isListed(taken, test));
}

/** Whether the runs bear out that tests show the goal's work. Gives nothing if they can neither confirm nor refute it. */
async function isConfirmed(
  goal: Achiever,
  trial: Trial,
  inquiries: readonly Inquired[],
): Promise<boolean | undefined> {
  const confirms = ({ account, check }: Inquired) =>
    shows(account, typeOf(goal.record)) && (goal.accounts.size === 0
      || [...account.shownBy ?? [], ...account.removed ?? []]
        .some((test) => isListed(showingTests(goal, trial, check.command), test)));
  if (inquiries.some(confirms)) return true;

  // Another goal may have altered the tests since, or its own tests may not load on the merge base.
  const altered = trial.goals.filter((it) => it !== goal).flatMap((it) =>
    listedBy(it, "changed", "removed", "edited")
  );
  const isUnknown = ({ account, check, withoutWork }: Inquired) =>
    showingTests(goal, trial, check.command).some((test) =>
      account.judgedBy === "seen" || isListed(altered, test)
      || (!!withoutWork?.hasFailed && isListed(testsOf(check.today), test)
        && !isListed(testsOf(withoutWork), test))
    );
  if (inquiries.some(isUnknown)) return undefined;

  // The goal may have mended what an earlier commit of the branch broke.
  const { context: { ws }, start: { snapshot } } = trial.work;
  const commit = acceptingRound(goal.record)?.start?.commit;
  return !!commit && commit !== snapshot.commit && await isAncestor(ws.root, commit, "HEAD")
    && (await trial.inquireFrom(commit, inquiries.map(({ check }) => check.command))).some(confirms);
}

/** The protected files that have changed, other than by another goal's work. */
async function breachesOf(goal: Achiever, { goals, work }: Trial): Promise<Caveat[]> {
  const excused = goals.filter((other) => other !== goal)
    .flatMap(({ record }) => Object.values(acceptingRound(record)?.testFiles ?? {}).flat());
  const breaches = [];
  for (const path of goal.record.goal.spec.ledger!.flatMap((item) => protectedPath(item) ?? [])) {
    const isBreached = (await work.violations(path)).some((it) => !excused.includes(it.path));
    if (isBreached) breaches.push(caveat("tests-changed", await work.breachOf(path)));
  }
  return breaches;
}

/** What the branch's runs say against a goal's proof. */
export async function doubtsOf(
  goal: Achiever,
  trial: Trial,
  hasParts: boolean,
): Promise<{ caveats: Caveat[]; remarks: Remark[] }> {
  const { record } = goal;
  const inquiries = workItems(record).flatMap((item) => inquiryOf(trial, item) ?? []);
  // A failing check and a silenced test are findings of their own.
  const isMoot = inquiries.length < workItems(record).length
    || inquiries.some(({ account }) => account.silenced);
  const isReviewed = proseCriteria(record).length > 0
    && !acceptingRound(record)?.checks.some(({ role }) => role === "work");
  const isShown = isMoot || hasParts || isReviewed
    || (!needsShowing(typeOf(record)) && (await trial.work.changes()).length > 0)
    || await isConfirmed(goal, trial, inquiries);
  const unreplayable = inquiries.filter((it) => needsTheLab(it, !!isShown))
    .map(({ check }) =>
      caveat("replay-failed", `\`${clip(check.command, 80)}\` passes here, but not in a copy`)
    );
  const unshown = isShown === false && unreplayable.length === 0
    ? [caveat("nothing-proved", "No test that its proof names fails without the branch's work")]
    : [];
  return {
    caveats: [...unreplayable, ...unshown, ...await breachesOf(goal, trial)],
    remarks: isShown === undefined
      ? [{ kind: "unconfirmed", detail: "The tests that showed its work cannot be replayed as they were" }]
      : [],
  };
}
