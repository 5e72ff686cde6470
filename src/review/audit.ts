// `goal audit`: proves a branch's achieved goals again, without trusting their records.
import type { Audit, AuditedGoal, AuditFinding, AuditInput, Round } from "../../gen/types.ts";
import { type ChangedGoal, compareWithBase } from "../backlog/history.ts";
import { describeCycle, linkCycles } from "../backlog/states/graph.ts";
import { linkHolds } from "../gate/finish.ts";
import { judgeGoal, type Judgement } from "../gate/gate.ts";
import { checkGoals, checkItems, type CheckOptions } from "../gate/verify.ts";
import type { Context } from "../record/context.ts";
import { approvalCriteria, approvalsOf, BY_LEDGER } from "../record/format/approvals.ts";
import { caveat, caveatsOf } from "../record/format/caveats.ts";
import { acceptingRound } from "../record/format/integrity.ts";
import { criteriaItems, goalID, type GoalRecord } from "../record/format/record.ts";
import type { RoundResult } from "../record/format/round.ts";
import { isProtection } from "../record/format/terms.ts";
import { asksMore } from "../record/merge/history.ts";
import type { GoalError } from "../system/errors.ts";
import { listSome, oneLine } from "../system/text.ts";
import { judgeCaveats, reviewerOf } from "./audit/caveats.ts";
import { type Remark, remarksOn, successorsOf } from "./audit/changes.ts";
import { auditMarkdown } from "./views/audit.ts";

type Achieved = ChangedGoal & { after: GoalRecord };
type Finding = Omit<AuditFinding, "goalID">;

const remark = (found: Remark): Finding => ({ ...found, blocking: false });
const failure = (kind: string, detail: string): Finding => ({ kind, detail, blocking: true });
const refusal = ({ code, message }: GoalError): Finding => failure(code, message);

function isAchievedHere(goal: ChangedGoal): goal is Achieved {
  const { before, after } = goal;
  return after?.goal.status.outcome === "achieved"
    && (before?.goal.status.outcome !== "achieved" || asksMore(before, after));
}

function historyFindings(
  { id, before, after, broken, rewritten, reverted }: ChangedGoal,
  records: readonly GoalRecord[],
): Finding[] {
  if (broken) return [refusal(broken)];
  if (rewritten.length > 0) return rewritten.map((detail) => failure("ledger-regressed", detail));
  const remarks = after ? remarksOn(before, after, records).map(remark) : [];
  if (!reverted) return remarks;
  const detail = `After ${reverted.commit.slice(0, 12)}, ${listSome(reverted.undone)}`;
  const blocking = successorsOf(id, records).some(({ goal }) => goal.status.outcome === "achieved");
  return [{ kind: "reverted", detail, blocking }, ...remarks];
}

/**
 * Takes a goal through the gate, with whatever the three questions find given as caveats. A protected file that has
 * changed is one too, since the branch may have changed it before the goal began or after it ended.
 */
async function rejudge(goal: Achieved, shared: RoundResult, options: CheckOptions): Promise<Judgement> {
  const record = goal.after;
  const protections = record.goal.spec.ledger!.filter(isProtection);
  const guarded = protections.length > 0
    ? (await checkItems(goal, record, options, protections)).round.checks
    : [];
  const judgement = await judgeGoal(goal, record, {
    ...options,
    round: {
      ...shared,
      checks: [...shared.checks, ...guarded.map((check) => ({ ...check, result: "pass" as const }))],
    },
    distrust: true,
    despite: "Found by this audit",
    alreadyMet: caveatsOf(record).some(({ kind }) => kind === "already-met"),
  });
  const { proof, round } = judgement;
  const breaches = guarded.filter(({ result }) => result !== "pass").map(({ output }) =>
    caveat("tests-changed", output)
  );
  return {
    ...judgement,
    round: { ...round, checks: [...round.checks.filter((check) => !isProtection(check)), ...guarded] },
    proof: proof && { ...proof, caveats: [...proof.caveats, ...breaches] },
  };
}

async function gateFindings(
  goal: Achieved,
  judgement: Judgement | undefined,
  records: readonly GoalRecord[],
  { allow }: AuditInput,
): Promise<Finding[]> {
  const record = goal.after;
  const approved = approvalsOf(record.goal).flatMap(({ criteria }) => criteria);
  const reviewer = reviewerOf(record, judgement?.proof);
  return [
    ...[...await linkHolds(goal, record), ...judgement?.refusal ? [judgement.refusal] : []].map(refusal),
    ...approvalCriteria(record).filter(({ criterionID }) => !approved.includes(criterionID))
      .map(({ statement }) => failure("approval-needed", `Nobody has approved "${oneLine(statement)}"`)),
    ...judgeCaveats(record, judgement?.proof, records, allow).map((it) => ({
      ...it,
      blocking: it.caveat === "unapproved",
    })),
    ...reviewer
      ? [
        remark({ kind: "model-review", detail: `Its criteria were judged by a model, ${oneLine(reviewer)}` }),
      ]
      : [],
  ];
}

/** With no judgement, the results are those in the record. */
function summaryOf(record: GoalRecord, judgement: Judgement | undefined): AuditedGoal {
  const { title, objective, ledger = [] } = record.goal.spec;
  const recorded: Partial<Round> = judgement ? {} : acceptingRound(record) ?? {};
  return {
    goalID: goalID(record),
    title,
    objective,
    criteria: criteriaItems(record).filter((it) => it.required && it.evidenceMethod !== BY_LEDGER).map((it) =>
      it.statement
    ),
    items: ledger.map((item) => {
      const check = (judgement?.round.checks ?? recorded.checks)?.find(({ id }) => id === item.id);
      const { role, without } = (judgement?.proof?.items ?? recorded.checks)?.find(({ id }) => id === item.id)
        ?? {};
      return { ...item, role, without, with: check && { result: check.result, tests: check.tests } };
    }),
    testFiles: judgement?.proof?.tests ?? recorded.testFiles,
  };
}

async function cycleFindings({ goals }: Context, changed: readonly ChangedGoal[]): Promise<AuditFinding[]> {
  return linkCycles((await goals.list()).goals).flatMap((cycle) => {
    const member = changed.find(({ id }) => cycle.goalIDs.includes(id));
    return member ? [{ goalID: member.id, ...remark({ kind: "cycle", detail: describeCycle(cycle) }) }] : [];
  });
}

export async function auditBranch(context: Context, input: AuditInput): Promise<Audit> {
  // Every record is read before any command of the branch can change one.
  const { mergeBase, changed } = await compareWithBase(context, input.base);
  const records = changed.flatMap(({ after }) => after ?? []);
  const achieved = changed.filter(isAchievedHere);
  const options = { timeout: input.timeout, start: mergeBase, noRecord: true };
  const checked = input.noRun
    ? []
    : achieved.map(({ after }) => after).filter(({ goal }) => goal.spec.ledger);
  const rounds = await checkGoals(context, checked, options);

  const findings = await cycleFindings(context, changed);
  const goals: AuditedGoal[] = [];
  for (const goal of changed) {
    const found = historyFindings(goal, records);
    if (isAchievedHere(goal)) {
      if (checked.length > 1) context.ws.system.say(`Auditing ${goal.id}`);
      const judgement = checked.includes(goal.after)
        ? await rejudge(goal, rounds.get(goal.id)!, options)
        : undefined;
      found.unshift(...await gateFindings(goal, judgement, records, input));
      goals.push(summaryOf(goal.after, judgement));
    }
    findings.push(...found.map((finding) => ({ goalID: goal.id, ...finding })));
  }
  const audit: Audit = {
    base: input.base,
    mergeBase,
    passed: !findings.some(({ blocking }) => blocking),
    ran: !input.noRun,
    findings: findings.sort((a, b) => Number(b.blocking) - Number(a.blocking)),
    goals,
    others: changed.filter((goal) => !isAchievedHere(goal)).map(({ id }) => id),
  };
  const summaryFile = context.ws.system.env("GITHUB_STEP_SUMMARY");
  if (summaryFile) Deno.writeTextFileSync(summaryFile, `${auditMarkdown(audit)}\n`, { append: true });
  return audit;
}
