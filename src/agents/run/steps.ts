// The steps that lead up to the finish: plan, approve, check and build.
import type { LedgerItem } from "../../../gen/types.ts";
import { gatherAdditions } from "../../gate/terms/additions.ts";
import { roundFailure } from "../../gate/verdict/obstacles.ts";
import { checkItems } from "../../gate/verify.ts";
import { markStart } from "../../gate/work/start.ts";
import { goalArguments } from "../../record/context.ts";
import { ledgerView } from "../../record/format/ledger-view.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { passCount } from "../../record/format/round.ts";
import { workItems } from "../../record/format/terms.ts";
import { roundsOf } from "../../record/ledger.ts";
import { appendItems } from "../../record/transitions/items.ts";
import { oneLine, plural } from "../../system/text.ts";
import { parsePlan } from "../loop/answers.ts";
import { failureOf, isMidStep, stepsTaken } from "../loop/next-step.ts";
import { buildPrompt, planPrompt } from "../loop/prompts.ts";
import { AgentRequest, askAs } from "./caller.ts";
import { confirm } from "./confirm.ts";
import { type Runner, type RunState, type Turn, withFailure } from "./runner.ts";

const STEP_DONE = { job: undefined, setback: undefined };

export async function plan(runner: Runner, state: RunState, record: GoalRecord): Promise<Turn> {
  const { goal, confirmed } = runner;
  const known = record.goal.spec.ledger;
  await confirm(goal, confirmed, record);
  runner.update({ phase: "Planning" });
  const asked = await askAs(runner, {
    phase: "plan",
    prompt: (rejection) => planPrompt(record, rejection),
    async read(answer) {
      const others = parsePlan(answer);
      if (others.length === 0 && workItems(record).length === 0) return undefined;
      const flags = { item: [], verify: [], protect: [] };
      const additions = await gatherAdditions(goal.ws, flags, { others, hasBaseline: !!known });
      await runner.read();
      return runner.move((current, moment) => ({
        record: runner.mayGoOn(current) ? appendItems(current, additions, moment) : current,
        result: {},
      }));
    },
  });
  if ("stall" in asked) return { state, stall: asked.stall };
  if (!asked.answer) {
    return { state, stall: { reason: "EmptyLedger", message: "The planner produced no items" } };
  }
  await markStart(goal);
  const added = (asked.answer.goal.spec.ledger?.length ?? 0) - (known?.length ?? 0);
  runner.announce(`Planned ${plural(Math.max(0, added), "new item")}`);
  return { state: { ...state, replan: false } };
}

export async function approve(
  runner: Runner,
  state: RunState,
  record: GoalRecord,
  items: readonly LedgerItem[],
): Promise<Turn> {
  const { goal, options, confirmed } = runner;
  const { system } = goal.ws;
  const approved = [...confirmed.value?.approved ?? []];
  runner.announce(`${plural(items.length, "new check")}, to run with your rights:`);
  let waiting = 0;
  for (const { id, item, verify } of items) {
    system.say(`  • ${oneLine(item)}\n${verify.replace(/^/gm, "    $ ")}`);
    if (options.yes || (waiting === 0 && await system.confirm("    Allow this check?"))) approved.push(id);
    else waiting++;
  }
  await confirm(goal, confirmed, record);
  confirmed.update({ approved });
  const message = `${plural(waiting, "check")} must be confirmed first`;
  return {
    state: { ...state, checked: undefined },
    stall: waiting > 0 ? { reason: "ApprovalNeeded", message } : undefined,
  };
}

/** Ends the current step, unless its call failed without progress, in which case it is tried again. */
async function settleStep(
  runner: Runner,
  state: RunState,
  proven: number,
  passed: boolean,
): Promise<RunState> {
  const { step, checked } = state;
  if (!step) return state;
  const changedFiles = (await runner.changedSince(step.tree, checked!.tree)).length > 0;
  const worked = proven > step.proven || (passed && changedFiles);
  if (isMidStep(runner.status) && !worked) return state;
  runner.update(STEP_DONE);
  return { ...state, step: undefined, changedFiles };
}

export async function check(runner: Runner, state: RunState, record: GoalRecord): Promise<Turn> {
  const { goal, options, confirmed } = runner;
  await confirm(goal, confirmed, record);
  runner.update({ phase: "Building" });
  const before = ledgerView(record, roundsOf(goal, record)).items;
  const checked = await checkItems(goal, record, options);
  const { round } = checked;
  const [proven, failure] = [passCount(round.checks), roundFailure(round)];
  const settled = await settleStep(runner, { ...state, checked }, proven, !failure);

  runner.announce(
    round.changedPaths.length > 0 ? failure!.message : `${proven} of ${round.checks.length} proven`,
  );
  round.checks.forEach(({ item, result }, index) => {
    if (before[index].latest?.result !== result) {
      goal.ws.system.say(`  ${result === "pass" ? "✓" : "✗"} ${oneLine(item)}`);
    }
  });
  return { state: failure ? withFailure(settled, failureOf(round), proven) : settled };
}

/** Makes one call of the builder. Whether that ends the step is seen once the checks have run. */
export async function build(runner: Runner, state: RunState, record: GoalRecord): Promise<Turn> {
  const { goal, options, confirmed } = runner;
  const { round, tree } = state.checked!;
  const step = state.step
    ?? { request: new AgentRequest(runner, "build"), tree, proven: passCount(round.checks) };
  const stall = await step.request.ready();
  if (stall) return { state, stall };

  const steps = stepsTaken(runner.status, confirmed.value) + (isMidStep(runner.status) ? 0 : 1);
  runner.update({ steps, job: { kind: "build", tries: step.request.tries } });
  const prompt = buildPrompt(record, {
    ledger: ledgerView(record, roundsOf(goal, record)),
    goal: goalArguments(goal),
    setback: runner.status.setback,
    repeats: state.progress?.repeats ?? 0,
  });
  const answer = await step.request.call(`Step ${steps} of ${options.maxSteps}`, prompt, {
    home: goal.home.ensure("."),
    // With --check-shell, the agent may not run the checks directly, outside that shell.
    checks: options.checkShell ? [] : [...workItems(record), ...state.inherited].map(({ verify }) => verify),
  });
  if (answer !== undefined) runner.update(STEP_DONE);
  return { state: { ...state, step, checked: undefined } };
}
