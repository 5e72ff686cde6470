// `goal audit`: judges a branch and the goals that it achieves, by running every check itself.
import type { Audit, AuditedGoal, AuditFinding, AuditInput, Caveat } from "../../gen/types.ts";
import { type ChangedGoal, compareWithBase } from "../backlog/history.ts";
import { describeCycle, linkCycles } from "../backlog/states/graph.ts";
import { linkHolds } from "../gate/finish.ts";
import { hasFailed, readParts } from "../gate/gate.ts";
import { shows } from "../gate/verdict/findings.ts";
import { proseCriteria, roundFailure } from "../gate/verdict/obstacles.ts";
import type { Context } from "../record/context.ts";
import { accountOf, amountsTo } from "../record/format/account.ts";
import { approvalCriteria, approvalsOf, BY_LEDGER, unapproved } from "../record/format/approvals.ts";
import { assertedCaveats, caveatsOf, droppedCaveats } from "../record/format/caveats.ts";
import { acceptingRound } from "../record/format/integrity.ts";
import { criteriaItems, goalID, type GoalRecord } from "../record/format/record.ts";
import { nameless } from "../record/format/round.ts";
import { IMPORTED_AS_DONE } from "../record/format/tags.ts";
import { typeOf } from "../record/format/terms.ts";
import { asksMore } from "../record/merge/history.ts";
import { GoalError } from "../system/errors.ts";
import { listSome, oneLine, shellWord, sortedSet } from "../system/text.ts";
import { hiddenDrops, type Remark, remarksOn, successorsOf } from "./audit/changes.ts";
import {
  branchAccount,
  doubtsOf,
  inquiryOf,
  type Trial,
  tryBranch,
  unaccountedTests,
} from "./audit/trial.ts";
import { auditMarkdown } from "./views/audit.ts";
import { annotations } from "./views/probe.ts";

type Achieved = ChangedGoal & { after: GoalRecord };

const remark = (found: Remark): AuditFinding => ({ ...found, blocking: false });
const failure = (kind: string, detail: string): AuditFinding => ({ kind, detail, blocking: true });
const refusal = ({ code, message }: GoalError): AuditFinding => failure(code, message);

/** A finding that `--allow` lets pass. */
function allowable({ kind, detail }: Remark, { allow }: AuditInput, remedy?: string): AuditFinding {
  return allow.some((it) => it === kind)
    ? { kind, detail, blocking: false, caveat: "allowed" }
    : { kind, detail, blocking: true, caveat: "unapproved", remedy };
}

function isAchievedHere(goal: ChangedGoal): goal is Achieved {
  const { before, after } = goal;
  return after?.goal.status.outcome === "achieved"
    && (before?.goal.status.outcome !== "achieved" || asksMore(before, after));
}

function historyFindings(
  { id, before, after, broken, rewritten, reverted }: ChangedGoal,
  records: readonly GoalRecord[],
): AuditFinding[] {
  if (broken) return [refusal(broken)];
  if (rewritten.length > 0) return rewritten.map((detail) => failure("ledger-regressed", detail));
  const remarks = after ? remarksOn(before, after, records).map(remark) : [];
  if (!reverted) return remarks;
  const detail = `After ${reverted.commit.slice(0, 12)}, ${listSome(reverted.undone)}`;
  const blocking = successorsOf(id, records).some(({ goal }) => goal.status.outcome === "achieved");
  return [{ kind: "reverted", detail, blocking }, ...remarks];
}

/** `records` holds every goal that the branch adds or changes. `trial` is absent if nothing was run. */
async function goalFindings(
  goal: Achieved,
  trial: Trial | undefined,
  records: readonly GoalRecord[],
  input: AuditInput,
): Promise<AuditFinding[]> {
  const record = goal.after;
  const proof = acceptingRound(record);
  const achiever = trial?.goals.find((it) => it.record === record);
  const doubts = achiever
    ? await doubtsOf(achiever, trial!, (await readParts(goal)).achieved.length > 0)
    : { caveats: [], remarks: [] };
  // A model's review counts only if some check also shows the work.
  const isShown = proof?.checks.some(({ role }) => role === "work") && doubts.caveats.length === 0;
  const reviewer = isShown ? proof!.reviewer : undefined;
  const isImported = record.goal.status.acceptedAttemptID === IMPORTED_AS_DONE;

  const stated = caveatsOf(record);
  const isStated = ({ kind }: Caveat) =>
    stated.some((it) => it.kind === kind || (it.kind === "already-met" && kind === "nothing-proved"));
  const omitted = [
    ...[...doubts.caveats, ...assertedCaveats(record, isImported || reviewer ? [] : proseCriteria(record))]
      .filter((it) => !isStated(it)),
    ...droppedCaveats(record).filter(({ detail }) => !stated.some((it) => it.detail === detail)),
    ...hiddenDrops(record, records),
  ];
  const open = unapproved(stated, record.goal);
  // History that a tracker brings along claims nothing, unless it closes a goal that had checks.
  const isHistory = isImported && !goal.before?.goal.spec.ledger;
  const approved = approvalsOf(record.goal).flatMap(({ criteria }) => criteria);
  return [
    ...(await linkHolds(goal, record)).map(refusal),
    ...approvalCriteria(record).filter(({ criterionID }) => !approved.includes(criterionID))
      .map(({ statement }) => failure("approval-needed", `Nobody has approved "${oneLine(statement)}"`)),
    ...stated.map((it): AuditFinding =>
      isHistory
        ? remark(it)
        : open.includes(it)
        ? allowable(it, input, `goal approve ${goal.id}`)
        : { ...remark(it), caveat: "approved" }
    ),
    ...omitted.map((it) => allowable(it, input)),
    ...doubts.remarks.map(remark),
    ...reviewer
      ? [remark({ kind: "model-review", detail: `It was judged by a model, ${oneLine(reviewer)}` })]
      : [],
  ];
}

/** What concerns the branch as a whole. With no goal to answer for them, changed and removed tests are only shown. */
function branchFindings(trial: Trial, hasGoals: boolean, input: AuditInput): AuditFinding[] {
  const failed = hasFailed(trial) ? roundFailure(trial) : undefined;
  const empty = failed ? [] : trial.checks.filter((check) => {
    const { removed, silenced } = inquiryOf(trial, check)?.account ?? {};
    return check.result !== "pass" && !removed && !silenced;
  });
  return [
    ...failed ? [refusal(failed)] : [],
    ...sortedSet(empty.map(({ verify }) => verify))
      .map((verify) =>
        allowable({ kind: "tests-lost", detail: `\`${oneLine(verify)}\` ran no test` }, input)
      ),
    ...unaccountedTests(trial).map(({ silences, ...it }) =>
      hasGoals || silences ? allowable(it, input) : remark(it)
    ),
  ];
}

/** With no trial, the results are those in the record. */
function summaryOf(record: GoalRecord, trial: Trial | undefined): AuditedGoal {
  const { title, objective, ledger = [] } = record.goal.spec;
  const [proof, type] = [acceptingRound(record), typeOf(record)];
  const account = accountOf(proof);
  return {
    goalID: goalID(record),
    title,
    objective,
    type,
    proof: account && amountsTo(account),
    criteria: criteriaItems(record).filter((it) => it.required && it.evidenceMethod !== BY_LEDGER).map((it) =>
      it.statement
    ),
    items: ledger.map((item) => {
      const [recorded, inquiry] = [
        proof?.checks.find(({ id }) => id === item.id),
        trial && inquiryOf(trial, item),
      ];
      const check = trial ? trial.checks.find(({ id }) => id === item.id) : recorded;
      const outcome = check && { result: check.result, tests: nameless(check.tests) };
      if (!trial) return { ...item, role: recorded?.role, without: recorded?.without, with: outcome };
      const role = inquiry && shows(inquiry.account, type) ? "work" : "guard";
      return { ...item, role, without: inquiry?.without, with: outcome };
    }),
    testFiles: proof?.testFiles,
  };
}

async function cycleFindings({ goals }: Context, changed: readonly ChangedGoal[]): Promise<AuditFinding[]> {
  return linkCycles((await goals.list()).goals).flatMap((cycle) => {
    const member = changed.find(({ id }) => cycle.goalIDs.includes(id));
    return member ? [{ goalID: member.id, ...remark({ kind: "cycle", detail: describeCycle(cycle) }) }] : [];
  });
}

/** What the probe finds or fails to do never changes the verdict. */
async function probeTrial(context: Context, trial: Trial, { timeout }: AuditInput): Promise<Partial<Audit>> {
  const { ws, home } = context;
  if (hasFailed(trial)) return {};
  const { probeBranch } = await import("./probing.ts");
  const goal = { ...context, id: trial.goals.map(({ record }) => goalID(record)).at(-1) ?? "" };
  try {
    const probed = await probeBranch(goal, trial.work, trial.checks, { timeout });
    const prefix = `${ws.root}/`.slice(home.repository!.top.length + 1);
    if (ws.system.env("GITHUB_ACTIONS")) annotations(probed, prefix).forEach((line) => ws.system.say(line));
    return probed;
  } catch (error) {
    if (ws.failure(error).code === "interrupted") throw error;
    ws.system.warn(ws.failure(error).message);
    return {};
  }
}

export async function auditBranch(context: Context, input: AuditInput): Promise<Audit> {
  if (input.probe && input.noRun) {
    throw new GoalError("usage", "--probe runs the checks, which --no-run forbids", "Leave out one of them");
  }
  // Every record is read before any command of the branch can change one.
  const { mergeBase, changed } = await compareWithBase(context, input.base);
  const records = changed.flatMap(({ after }) => after ?? []);
  const achieved = changed.filter(isAchievedHere);
  const trial = input.noRun
    ? undefined
    : await tryBranch(context, mergeBase, achieved.map(({ after }) => after), { timeout: input.timeout });

  const findings = [
    ...trial ? branchFindings(trial, trial.goals.length > 0, input) : [],
    ...await cycleFindings(context, changed),
  ];
  for (const goal of changed) {
    const found = isAchievedHere(goal) ? await goalFindings(goal, trial, records, input) : [];
    findings.push(...[...found, ...historyFindings(goal, records)].map((it) => ({ goalID: goal.id, ...it })));
  }
  // No record holds these, so there is nothing to approve.
  const unrecorded = findings.filter(({ caveat, remedy }) => caveat === "unapproved" && !remedy);
  const allowed = sortedSet([...input.allow, ...unrecorded.map(({ kind }) => kind)]).join(",");
  for (const finding of unrecorded) finding.remedy = `goal audit ${shellWord(input.base)} --allow ${allowed}`;
  const audit: Audit = {
    base: input.base,
    mergeBase,
    passed: !findings.some(({ blocking }) => blocking),
    ran: !input.noRun,
    findings: findings.sort((a, b) => Number(b.blocking) - Number(a.blocking)),
    tests: trial && branchAccount(trial),
    ...trial && input.probe && await probeTrial(context, trial, input),
    goals: achieved.map(({ after }) => summaryOf(after, trial)),
    others: changed.filter((goal) => !isAchievedHere(goal)).map(({ id }) => id),
  };
  const summaryFile = context.ws.system.env("GITHUB_STEP_SUMMARY");
  if (summaryFile) Deno.writeTextFileSync(summaryFile, `${auditMarkdown(audit)}\n`, { append: true });
  return audit;
}
