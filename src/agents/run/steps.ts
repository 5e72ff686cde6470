// The steps that lead up to the finish: plan, approve, check and build.
import type { LedgerItem } from "../../../gen/types.ts";
import { gatherAdditions } from "../../gate/terms/additions.ts";
import { roundFailure } from "../../gate/verdict/obstacles.ts";
import { checkItems } from "../../gate/verify.ts";
import { markStart } from "../../gate/work/start.ts";
import { goalArguments } from "../../record/context.ts";
import { ledgerView } from "../../record/format/ledger-view.ts";
import { workItems } from "../../record/format/protection.ts";
import type { GoalRecord } from "../../record/format/record.ts";
import { passCount } from "../../record/format/round.ts";
import { roundsOf } from "../../record/ledger.ts";
import { appendItems } from "../../record/transitions/items.ts";
import { oneLine, plural } from "../../system/text.ts";
import { parsePlan } from "../loop/answers.ts";
import { isMidStep, type Stall, stepsTaken } from "../loop/next-step.ts";
import { failureOf } from "../loop/progress.ts";
import { buildPrompt, planPrompt } from "../loop/prompts.ts";
import { confirm } from "./confirm.ts";
import { AgentRequest, askAs } from "./request.ts";
import type { Runner } from "./runner.ts";

const STEP_DONE = { job: undefined, setback: undefined };

export async function plan(runner: Runner, record: GoalRecord): Promise<Stall | undefined> {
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
  if ("stall" in asked) return asked.stall;
  if (!asked.answer) return { reason: "EmptyLedger", message: "The planner produced no items" };
  runner.replan = false;
  await markStart(goal);
  const added = (asked.answer.goal.spec.ledger?.length ?? 0) - (known?.length ?? 0);
  runner.announce(`Planned ${plural(Math.max(0, added), "new item")}`);
}

export async function approve(
  runner: Runner,
  record: GoalRecord,
  items: readonly LedgerItem[],
): Promise<Stall | undefined> {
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
  runner.checked = undefined;
  return waiting > 0
    ? { reason: "ApprovalNeeded", message: `${plural(waiting, "check")} must be confirmed first` }
    : undefined;
}

/** Ends the current step, unless its call failed without progress, in which case it is tried again. */
async function settleStep(runner: Runner, proven: number, passed: boolean): Promise<void> {
  const { step } = runner;
  if (!step) return;
  const changedFiles = (await runner.changedSince(step.tree, runner.checked!.tree)).length > 0;
  const worked = proven > step.proven || (passed && changedFiles);
  if (isMidStep(runner.state) && !worked) return;
  runner.update(STEP_DONE);
  runner.step = undefined;
  runner.changedFiles = changedFiles;
}

export async function check(runner: Runner, record: GoalRecord): Promise<undefined> {
  const { goal, options, confirmed } = runner;
  await confirm(goal, confirmed, record);
  runner.update({ phase: "Building" });
  const before = ledgerView(record, roundsOf(goal, record)).items;
  const { round } = runner.checked = await checkItems(goal, record, options);
  const [proven, failure] = [passCount(round.checks), roundFailure(round)];
  await settleStep(runner, proven, !failure);
  if (failure) runner.countFailure(failureOf(round), proven);

  runner.announce(
    round.changedPaths.length > 0 ? failure!.message : `${proven} of ${round.checks.length} proven`,
  );
  round.checks.forEach(({ item, result }, index) => {
    if (before[index].latest?.result !== result) {
      goal.ws.system.say(`  ${result === "pass" ? "✓" : "✗"} ${oneLine(item)}`);
    }
  });
}

/** Makes one call of the builder. Whether that ends the step is seen once the checks have run. */
export async function build(runner: Runner, record: GoalRecord): Promise<Stall | undefined> {
  const { goal, options, confirmed } = runner;
  const { round, tree } = runner.checked!;
  const request = runner.step?.request ?? new AgentRequest(runner, "build");
  const stall = await request.ready();
  if (stall) return stall;

  runner.step ??= { request, tree, proven: passCount(round.checks) };
  const steps = stepsTaken(runner.state, confirmed.value) + (isMidStep(runner.state) ? 0 : 1);
  runner.update({ steps, job: { kind: "build", tries: request.tries } });
  runner.checked = undefined;
  const prompt = buildPrompt(record, {
    ledger: ledgerView(record, roundsOf(goal, record)),
    goal: goalArguments(goal),
    setback: runner.state.setback,
    repeats: runner.progress?.repeats ?? 0,
  });
  const answer = await request.call(`Step ${steps} of ${options.maxSteps}`, prompt, {
    home: goal.home.ensure("."),
    // With --check-shell, the agent may not run the checks directly, outside that shell.
    checks: options.checkShell ? [] : [...workItems(record), ...runner.inherited].map(({ verify }) => verify),
  });
  if (answer !== undefined) runner.update(STEP_DONE);
}
