// The gate: runs a goal's checks, replays them, and gives the verdict. It changes no record.
import type {
  Caveat,
  CheckRun,
  Finding,
  GoalType,
  LedgerItem,
  TestAccount,
  TestFiles,
} from "../../gen/types.ts";
import { Waits } from "../backlog/states/graph.ts";
import { branchOf } from "../git/commits.ts";
import { type Context, type GoalHandle, keyOf } from "../record/context.ts";
import { accountOf, bounded, withLists } from "../record/format/account.ts";
import { ALREADY_MET, caveat } from "../record/format/caveats.ts";
import type { KeptRound } from "../record/format/ledger-view.ts";
import { goalID, type GoalRecord } from "../record/format/record.ts";
import { covers, type Proof, withProof } from "../record/format/round.ts";
import type { GoalSummary } from "../record/format/summary.ts";
import { isProtection, typeOf, workItems } from "../record/format/terms.ts";
import { amendRound, readRounds } from "../record/home/rounds.ts";
import { withProjectItems } from "../record/settings.ts";
import type { Backlog } from "../record/stores/store.ts";
import type { Tree } from "../record/tree/listing.ts";
import { readTree } from "../record/tree/tree.ts";
import { sha256Hex } from "../system/digest.ts";
import type { GoalError } from "../system/errors.ts";
import { clip, listSome, sortedSet } from "../system/text.ts";
import type { ReportedRound } from "./checks/round.ts";
import { judgeUnreplayed, type Passed, replayChecks } from "./replay.ts";
import { isWorthRestoring, onlyAdds } from "./verdict/edits.ts";
import { decide, type Grounds, type Inquired, passingType, shows } from "./verdict/findings.ts";
import { findingsRefusal, proseCriteria, roundFailure } from "./verdict/obstacles.ts";
import type { ClassifiedChange } from "./verdict/versions.ts";
import { checkItems, type CheckOptions, checkSettings } from "./verify.ts";
import { achievedSince } from "./work/others.ts";
import { OwnWork } from "./work/own-work.ts";

/** What the caller accepts of the gate's findings. Each becomes a caveat. */
export interface Acceptance {
  despite?: string;
  alreadyMet?: boolean;
}

export interface GateOptions extends CheckOptions, Acceptance {
  /** A round to reuse, if it ran on the present tree and covers every check. */
  round?: ReportedRound;
  /** The checks of goals that have landed meanwhile. They must keep passing, but cannot show this goal's work. */
  landed?: readonly LedgerItem[];
  /** The proof of this same work before other work was merged in. Its checks are not replayed again. */
  beforeMerge?: Proof;
  /** The goal's parts, if the caller has just read them. */
  parts?: Parts;
}

export interface Judgement {
  round: ReportedRound;
  refusal?: GoalError;
  /** What is held against the work, whether it was accepted or not. */
  findings: Finding[];
  /** The rest is absent if a check failed. */
  proof?: Proof;
  account?: TestAccount;
  work?: OwnWork;
}

export interface Parts {
  achieved: GoalRecord[];
  abandoned: GoalSummary[];
}

const MOST_TEST_FILES = 50;

/** The goal's closed parts, their parts and so on. `listed` are the store's goals, if the caller has just listed them. */
export async function readParts(goal: GoalHandle, listed?: Backlog): Promise<Parts> {
  const parts = new Waits((listed ?? await goal.goals.list({ around: goal.id })).goals).descendants(goal.id);
  const achieved: GoalRecord[] = [];
  for (const part of parts) {
    if (part.outcome === "achieved" && part.items) achieved.push(await goal.goals.read(part.id));
  }
  return { achieved, abandoned: parts.filter(({ outcome }) => outcome === "abandoned") };
}

const isAccepted = ({ kind }: Finding, { despite, alreadyMet }: Acceptance): boolean =>
  !!despite || (!!alreadyMet && kind === "nothing-proved");

/** The caveats of a goal that is achieved with these findings accepted. */
export function caveatsFor(
  findings: readonly Finding[],
  { abandoned }: Parts,
  accepted: Acceptance,
): Caveat[] {
  const byKind = [...Map.groupBy(findings, ({ kind }) => kind)].map(([kind, some]) =>
    accepted.alreadyMet && kind === "nothing-proved"
      ? ALREADY_MET
      : caveat(kind, `${clip(accepted.despite!, 400)} (${some.map(({ detail }) => detail).join(". ")})`)
  );
  const names = listSome(abandoned.map(({ id }) => id));
  return names ? [...byKind, caveat("abandoned-part", `Abandoned among its parts: ${names}`)] : byKind;
}

/** Whether the checks passed, and the caller accepts all that was found. */
export const passesWith = ({ proof, findings }: Judgement, accepted: Acceptance): boolean =>
  !!proof && findings.every((finding) => isAccepted(finding, accepted));

function testFilesOf(changes: readonly ClassifiedChange[]): TestFiles | undefined {
  const edits = changes.filter(({ inTests }) => inTests);
  const byKind = Map.groupBy(edits, ({ before, after }) => !before ? "added" : after ? "changed" : "removed");
  const paths = (some: ClassifiedChange[]) =>
    sortedSet(some.map(({ path }) => path)).slice(0, MOST_TEST_FILES);
  return edits.length > 0
    ? Object.fromEntries([...byKind].map(([kind, some]) => [kind, paths(some)]))
    : undefined;
}

/** The round's distinct commands, protections aside. */
export function passedIn({ checks, reports }: ReportedRound): Passed[] {
  const distinct = new Map(checks.filter((it) => !isProtection(it)).map((it) => [it.verify, it.durationMs]));
  return [...distinct].map(([verify, durationMs]) => ({ verify, durationMs, report: reports.get(verify)! }));
}

/** A check that exits with 0 but runs no test is left for the verdict, which can name the tests that were lost. */
export function isFailure(
  { result, exitCode, tests }: Pick<CheckRun, "result" | "exitCode" | "tests">,
): boolean {
  return result !== "pass" && (exitCode !== 0 || tests?.failed !== 0);
}

export function hasFailed({ checks, changedPaths }: Pick<ReportedRound, "checks" | "changedPaths">): boolean {
  return changedPaths.length > 0 || checks.some(isFailure);
}

/** All that one verdict is about. */
interface Case extends Omit<Grounds, "inquiries"> {
  goal: GoalHandle;
  type: GoalType;
  work: OwnWork;
  round: ReportedRound;
  checks: Passed[];
  /** The goal's rounds in the home. */
  rounds: KeptRound[];
}

async function inquiriesOf(
  { goal, work, round, checks, rounds }: Case,
  options: CheckOptions,
): Promise<Inquired[]> {
  if ((await work.settings()).replay) return replayChecks(work, checks, checkSettings(goal, options));
  const onStart = rounds.filter(({ tree }) => tree === work.start.snapshot.tree).flatMap(({ checks }) =>
    checks
  );
  const failed = round.checks.filter(({ id }) => onStart.findLast((it) => it.id === id)?.result === "fail");
  return judgeUnreplayed(work, checks, failed.map(({ verify }) => verify));
}

/** An item keeps its command's account only if no earlier item has it. */
function proofFrom({ round, rounds, type }: Case, grounds: Grounds): Proof {
  const { accounts, findings } = decide(grounds, type);
  const items = round.checks.map(({ id, verify }): Proof["items"][number] => {
    const [account, without] = [
      accounts.get(verify),
      grounds.inquiries.find((it) => it.check.command === verify)?.without,
    ];
    const isFirst = round.checks.find((it) => it.verify === verify)!.id === id;
    const failedOn = ({ tree, checks }: KeptRound) =>
      tree === round.tree && checks.some((it) => it.id === id && it.result === "fail" && it.exitCode !== 0);
    return {
      id,
      role: account && shows(account, type) ? "work" : "guard",
      without,
      account: account && isFirst ? withLists(account, (tests) => bounded(tests)) : undefined,
      flaky: rounds.some(failedOn) || undefined,
    };
  });
  return { items, findings, testFiles: testFilesOf(grounds.inquiries.flatMap(({ check }) => check.changes)) };
}

/** Replays the checks. If the caller accepts all of a refusal on these same files, its replays stand. */
async function prove(subject: Case, options: GateOptions): Promise<{ proof: Proof; grounds?: Grounds }> {
  const { type, work, round, checks, rounds, hasWork, isShownElsewhere } = subject;
  const versions = (await work.changes()).map(({ path, before, after }) => [path, before?.id, after?.id]);
  const commands = checks.map(({ verify, isForeign, accounted }) => [verify, isForeign, accounted]);
  const ids = round.checks.map(({ id }) => id);
  const basis = sha256Hex(
    JSON.stringify([type, versions, hasWork, isShownElsewhere, ids, commands, round.shell]),
  );
  const { findings = [], testFiles, checks: judged = [] } =
    rounds.findLast((it) => it.basis === basis && it.tree === round.tree) ?? {};
  if (findings.length > 0 && findings.every((it) => isAccepted(it, options))) {
    const items = judged.map(({ id, role, without, account, flaky }) => ({
      id,
      role,
      without,
      account,
      flaky,
    }));
    return { proof: { items, findings, testFiles, basis } };
  }
  const grounds = { ...subject, inquiries: await inquiriesOf(subject, options) };
  return { proof: { ...proofFrom(subject, grounds), basis }, grounds };
}

/** A landing runs all of these checks on its commit. The gate needs only those whose tests the work could have weakened. */
async function atRisk(work: OwnWork, landed: readonly LedgerItem[] = []): Promise<readonly LedgerItem[]> {
  if (!(await work.settings()).replay) return landed;
  const changes = await Promise.all(landed.map(({ verify }) => work.classified(verify)));
  return landed.filter((_, index) => changes[index].some((it) => it.inTests && !onlyAdds(it)));
}

/** `known` is the goal's work on the present tree, or that tree, if the caller has just read it. */
export async function judgeGoal(
  context: Context,
  record: GoalRecord,
  options: GateOptions,
  known?: Tree | OwnWork,
): Promise<Judgement> {
  const goal = { ...context, id: goalID(record) };
  const parts = options.parts ?? await readParts(goal);
  const readWork = (tree: Tree) => OwnWork.read(goal, record, tree, options.start);
  const first = known instanceof OwnWork ? known : await readWork(known ?? await readTree(goal.ws.root));
  const own = withProjectItems(record.goal.spec.ledger, await first.settings());
  const foreign = [...await atRisk(first, options.landed), ...parts.achieved.flatMap(workItems)].filter((
    it,
  ) => !isProtection(it));
  const items = [...new Map([...own, ...foreign].map((item) => [item.id, item])).values()];

  const noRecord = options.noRecord || record.goal.status.outcome !== "open";
  const { round, tree } = options.round && covers(options.round, first.today.fingerprint, items)
    ? { round: options.round, tree: first.today }
    : await checkItems(goal, record, { ...options, noRecord }, items, first.today);
  if (hasFailed(round)) return { round, refusal: roundFailure(round), findings: [] };

  const work = tree.fingerprint === first.today.fingerprint ? first : await readWork(tree);
  const others = await achievedSince(goal, record, work.start, tree.files);
  const earlier = own.every(({ id }) => options.beforeMerge?.items.some((it) => it.id === id))
    ? options.beforeMerge
    : undefined;
  const isOwn = (command: string) => own.some(({ verify }) => verify === command);
  const checks = passedIn(round).filter(({ verify }) => !earlier || !isOwn(verify)).map((it) => (
    {
      ...it,
      isForeign: !isOwn(it.verify),
      accounted: others.flatMap(({ accounts }) => accounts.get(it.verify) ?? []),
    }
  ));
  const rounds = readRounds(goal.home, keyOf(goal), record.goal);
  const { proof: found, grounds } = await prove({
    goal,
    type: typeOf(record),
    work,
    round,
    checks,
    rounds,
    hasWork: (await work.changes()).length > 0 && others.every((other) => other.tree !== round.tree),
    isShownElsewhere: !!earlier || parts.achieved.length > 0
      || (workItems(record).length === 0 && proseCriteria(record).length > 0) || own.length === 0,
    hasUpstream: work.hasUpstream,
  }, options);
  const refusalFor = (open: readonly Finding[]) =>
    open.length === 0 ? undefined : findingsRefusal(open, {
      passingType: grounds && passingType(grounds),
      isWorthRestoring: !!grounds?.inquiries.some(({ check }) => isWorthRestoring(check.changes)),
    });
  // What was accepted before a merge does not cover what is found after it.
  if (earlier && found.findings.length > 0) {
    return { round, refusal: refusalFor(found.findings), findings: found.findings };
  }
  const { commit, tree: startTree } = work.start.snapshot;
  const proof: Proof = {
    ...earlier ? { ...earlier, basis: undefined } : found,
    start: { commit, tree: startTree },
    branch: commit && await branchOf(goal.ws.root),
  };
  if (!noRecord) amendRound(goal.home, rounds, round.startedAt, (kept) => withProof(kept, proof));

  const refusal = refusalFor(proof.findings.filter((finding) => !isAccepted(finding, options)));
  return {
    round,
    refusal,
    findings: proof.findings,
    proof,
    account: accountOf({ checks: proof.items }),
    work,
  };
}
