// Tries a branch as one piece of work: each distinct command is run and replayed once, whatever goals have it.
import type { Caveat, CheckRun, LedgerItem, NamedTest, TestAccount } from "../../../gen/types.ts";
import { hasFailed, passedIn } from "../../gate/gate.ts";
import { checkOf, replayChecks } from "../../gate/replay.ts";
import { onlyAdds } from "../../gate/verdict/edits.ts";
import { type Inquired, needsShowing, shows, testFindings } from "../../gate/verdict/findings.ts";
import { inquireUnreplayed } from "../../gate/verdict/inquiry.ts";
import { proseCriteria } from "../../gate/verdict/obstacles.ts";
import { testsOf } from "../../gate/verdict/runs.ts";
import { checkGoals, type CheckOptions, checkSettings } from "../../gate/verify.ts";
import { accountsOf } from "../../gate/work/others.ts";
import { OwnWork } from "../../gate/work/own-work.ts";
import type { Context } from "../../record/context.ts";
import { isListed, joinAccounts, type ListName, testLabel } from "../../record/format/account.ts";
import { caveat, caveatsOf } from "../../record/format/caveats.ts";
import { acceptingRound } from "../../record/format/integrity.ts";
import { goalID, type GoalRecord } from "../../record/format/record.ts";
import { protectedPath, typeOf, workItems } from "../../record/format/terms.ts";
import { projectItems } from "../../record/settings.ts";
import { readTree } from "../../record/tree/tree.ts";
import { clip, listSome, oneLine } from "../../system/text.ts";
import type { Remark } from "./changes.ts";

export interface Trial {
  work: OwnWork;
  /** The goals that the branch achieves with checks, in the order of their proofs. */
  goals: GoalRecord[];
  checks: CheckRun[];
  changedPaths: string[];
  /** Of the commands that passed. */
  inquiries: Inquired[];
}

export async function tryBranch(
  context: Context,
  mergeBase: string,
  achieved: readonly GoalRecord[],
  options: CheckOptions,
): Promise<Trial> {
  const provenAt = (record: GoalRecord) => Date.parse(acceptingRound(record)?.startedAt ?? "") || 0;
  const goals = achieved.filter(({ goal }) => goal.spec.ledger).sort((a, b) => provenAt(a) - provenAt(b));
  const first = await OwnWork.since(context, mergeBase, await readTree(context.ws.root));
  const settings = await first.settings();
  const trial: Trial = { work: first, goals, checks: [], changedPaths: [], inquiries: [] };
  for (const { goal, round, tree } of await checkGoals(context, goals, options, projectItems(settings))) {
    if (tree.fingerprint !== trial.work.today.fingerprint) {
      trial.work = await OwnWork.since(context, mergeBase, tree);
    }
    const passing = round.checks.filter((check) => !hasFailed({ ...round, checks: [check] }));
    const passed = passedIn({ ...round, checks: passing }).map((it) => ({
      ...it,
      needsEveryRun: goals.length > 1,
    }));
    trial.checks.push(...round.checks);
    trial.changedPaths.push(...round.changedPaths);
    if (settings.replay) {
      trial.inquiries.push(...await replayChecks(trial.work, passed, checkSettings(goal, options)));
    }
    for (const it of settings.replay ? [] : passed) {
      const check = await checkOf(trial.work, it);
      trial.inquiries.push({ check, ...inquireUnreplayed(check, false) });
    }
  }
  return trial;
}

export const inquiryOf = ({ inquiries }: Trial, { verify }: LedgerItem): Inquired | undefined =>
  inquiries.find(({ check }) => check.command === verify);

/** With no goal to say that it is a refactor, the branch gets the benefit of the doubt. */
export function branchAccount({ inquiries, goals }: Trial): TestAccount | undefined {
  return joinAccounts(
    inquiries.map(({ account, renamed = account }) => goals.length > 0 ? account : renamed),
  );
}

const listedBy = (record: GoalRecord, ...lists: ListName[]): NamedTest[] =>
  [...accountsOf(record).values()].flatMap((account) => lists.flatMap((list) => account[list] ?? []));

/** Whether the goal owns up to altering the test, in a way that its type or one of its caveats covers. */
function answersFor(record: GoalRecord, test: NamedTest, list: ListName): boolean {
  const hasCaveat = caveatsOf(record).some(({ kind }) => kind.startsWith("tests-"));
  const { changed = [], removed = [] } = acceptingRound(record)?.testFiles ?? {};
  // A proof of an earlier release names only files.
  if (accountsOf(record).size === 0) {
    return hasCaveat && (!test.file || [...changed, ...removed].includes(test.file));
  }
  const [type, lists] = [typeOf(record), (name: ListName) => isListed(listedBy(record, name), test)];
  return (hasCaveat && lists("silenced"))
    || (list !== "silenced" && (hasCaveat || type === "change") && lists(list))
    || (list === "changed" && !needsShowing(type) && lists("edited"));
}

/** The tests that a goal added, and that have gone since. From the merge base, they never were. */
function lostAdditions(trial: Trial): NamedTest[] {
  const claimed = trial.goals.flatMap((record) => listedBy(record, "added"));
  // A new test that no goal has added may be one of theirs under another name.
  const successors = trial.inquiries.flatMap(({ account }) => account.added ?? []).filter((it) =>
    !isListed(claimed, it)
  );
  return trial.goals.flatMap((record) => [...accountsOf(record)]).flatMap(([command, { added = [] }]) => {
    const inquiry = trial.inquiries.find(({ check }) => check.command === command);
    if (inquiry?.account.judgedBy !== "names") return [];
    const passing = testsOf(inquiry.check.today).filter(({ status }) => status === "pass");
    return added.filter((test) =>
      !test.count && test.name !== clip(oneLine(command), 200) && !isListed(passing, test)
      && !successors.some(({ file }) => file === test.file)
    );
  });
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
    goals.some((record) => answersFor(record, test, list))
    || (list === "removed" && isListed(renamed, test))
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

/** What the branch's runs say against a goal's proof: caveats, and a remark if they can neither confirm nor refute it. */
export async function doubtsOf(
  record: GoalRecord,
  trial: Trial,
  hasParts: boolean,
): Promise<{ caveats: Caveat[]; remarks: Remark[] }> {
  const [type, proof, accounts] = [typeOf(record), acceptingRound(record), accountsOf(record)];
  const others = trial.goals.filter((other) => other !== record);
  const inquiries = workItems(record).flatMap((item) => inquiryOf(trial, item) ?? []);
  const rivals = trial.goals.slice(0, trial.goals.indexOf(record))
    .filter((other) => acceptingRound(other)?.start?.tree === proof?.start?.tree).map(accountsOf);
  const claimsOf = ({ check: { command } }: Inquired): NamedTest[] => {
    const { shownBy = [], removed = [] } = accounts.get(command) ?? {};
    return [...shownBy, ...type === "change" ? removed.filter(({ withItsCode }) => withItsCode) : []]
      .filter((test) => !rivals.some((rival) => isListed(rival.get(command)?.shownBy ?? [], test)));
  };
  const confirms = (it: Inquired) =>
    shows(it.account, type) && (accounts.size === 0
      || [...it.account.shownBy ?? [], ...it.account.removed ?? []].some((test) =>
        isListed(claimsOf(it), test)
      ));
  const isShown = hasParts
    || (!proof?.checks.some(({ role }) => role === "work") && proseCriteria(record).length > 0)
    || inquiries.some(confirms) || (!needsShowing(type) && (await trial.work.changes()).length > 0);
  const unreplayable = inquiries.filter(({ labFailure, check }) =>
    labFailure && (!isShown || !check.changes.filter(({ inTests }) => inTests).every(onlyAdds))
  );
  // The tests that showed it may concern what another goal on the branch has made or changed.
  const altered = others.flatMap((other) => listedBy(other, "changed", "removed", "edited"));
  const claims = inquiries.flatMap((it) =>
    claimsOf(it).filter((test) =>
      it.account.judgedBy !== "names" || test.withItsCode
      || isListed([...testsOf(it.check.today), ...altered], test)
    )
  );
  const isBeyondReach = claims.length > 0
    && (others.length > 0 || inquiries.some((it) => it.account.judgedBy === "seen"));
  const isJudged = !isShown && unreplayable.length === 0 && !inquiries.some(({ account }) => account.silenced)
    && inquiries.length === workItems(record).length;
  const breaches = [];
  for (const path of record.goal.spec.ledger!.flatMap((item) => protectedPath(item) ?? [])) {
    const excused = others.flatMap((other) => Object.values(acceptingRound(other)?.testFiles ?? {}).flat());
    const isBreached = (await trial.work.violations(path)).some((it) => !excused.includes(it.path));
    if (isBreached) breaches.push(caveat("tests-changed", await trial.work.breachOf(path)));
  }
  const names = listSome(claims.map(testLabel), 3);
  return {
    caveats: [
      ...unreplayable.map(({ check }) =>
        caveat("replay-failed", `\`${clip(check.command, 80)}\` passes here, but not in a copy`)
      ),
      ...isJudged && !isBeyondReach
        ? [caveat("nothing-proved", `No check of ${goalID(record)} shows its work from the merge base`)]
        : [],
      ...breaches,
    ],
    remarks: isJudged && isBeyondReach
      ? [{
        kind: "unconfirmed",
        detail: `Its proof names what cannot be seen to fail on the merge base: ${names}`,
      }]
      : [],
  };
}
