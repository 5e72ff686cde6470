// The steps that lead up to the finish: plan, approve, check and build.
import type { GoalType, ItemDraft } from "../../../gen/types.ts";
import { gatherAdditions, suiteChecks } from "../../gate/terms/additions.ts";
import { hasBegun } from "../../gate/terms/supersede.ts";
import { roundFailure } from "../../gate/verdict/obstacles.ts";
import { checkItems } from "../../gate/verify.ts";
import { markStart } from "../../gate/work/start.ts";
import { type GoalRecord, withSpec } from "../../record/format/record.ts";
import { passCount } from "../../record/format/round.ts";
import { workItems } from "../../record/format/terms.ts";
import { roundsOf } from "../../record/ledger.ts";
import { withProjectItems } from "../../record/settings.ts";
import { appendItems } from "../../record/transitions/items.ts";
import { oneLine, plural } from "../../system/text.ts";
import { parsePlan } from "../loop/answers.ts";
import { failureOf, isMidStep, stepsTaken, type Unconfirmed } from "../loop/next-step.ts";
import { buildPrompt, EXPECTED, planPrompt } from "../loop/prompts.ts";
import { confirm } from "./confirm.ts";
import { AgentRequest, ask } from "./request.ts";
import type { Runner } from "./runner.ts";
import { type RunState, type StepResult, withFailure } from "./state.ts";

const STEP_DONE = { job: undefined, setback: undefined };

/** Stores a plan, unless the goal was stopped or weakened while the planner worked. */
async function storePlan(runner: Runner, drafts: ItemDraft[], type?: GoalType): Promise<GoalRecord> {
  const { goal, confirmed } = runner;
  let record = await runner.read();
  const flags = { item: [], verify: [], protect: [] };
  const hasBaseline = !!record.goal.spec.ledger;
  const additions = await gatherAdditions(goal.ws, flags, { others: drafts, hasBaseline });
  if (!runner.mayGoOn(record)) return record;
  // The confirmed terms hold the type. They are forgotten first, so that a kill in between leaves no mismatch.
  if (type) confirmed.forget();
  try {
    record = await runner.move((current, moment) => ({
      record: appendItems(type ? withSpec(current, { type }) : current, additions, moment),
      result: {},
    }));
  } finally {
    await confirm(goal, confirmed, record);
  }
  return record;
}

export async function plan(runner: Runner, state: RunState, record: GoalRecord): Promise<StepResult> {
  const { goal, confirmed } = runner;
  const { ledger: known = [], type } = record.goal.spec;
  await confirm(goal, confirmed, record);
  runner.update({ phase: "Planning" });
  const suite = await suiteChecks(goal.ws);
  const mayChooseType = !type && known.length === 0 && !await hasBegun(goal, record);
  const asked = await ask(runner, {
    phase: "plan",
    prompt: planPrompt(record, withProjectItems(known, suite), mayChooseType),
    read(answer) {
      const { items, type } = parsePlan(answer);
      // A planner that printed nothing has failed. One that printed an empty plan leaves it all to the suite.
      const drafts = answer.trim() ? withProjectItems([...known, ...items], suite).slice(known.length) : [];
      if (drafts.length === 0 && workItems(record).length === 0) return undefined;
      return storePlan(runner, drafts, mayChooseType ? type : undefined);
    },
  });
  if ("stall" in asked) return { state, stall: asked.stall };
  if (!asked.answer) {
    return { state, stall: { reason: "EmptyLedger", message: "The planner produced no items" } };
  }
  await markStart(goal);
  const added = (asked.answer.goal.spec.ledger?.length ?? 0) - known.length;
  runner.announce(`Planned ${plural(Math.max(0, added), "new item")}`);
  return { state: { ...state, replan: false } };
}

export async function confirmTerms(
  runner: Runner,
  state: RunState,
  record: GoalRecord,
  { items, type }: Unconfirmed,
): Promise<StepResult> {
  const { goal, options, confirmed } = runner;
  const { system } = goal.ws;
  let isRefused = false;
  async function allows(shown: string, what: string): Promise<boolean> {
    system.say(`  • ${shown}`);
    isRefused ||= !options.yes && !await system.confirm(`    Allow this ${what}?`);
    return !isRefused;
  }

  const what = (withType: boolean, checks: number) =>
    [withType && "the type", checks > 0 && plural(checks, "check")].filter(Boolean).join(" and ");
  const rights = items.length > 0 && !options.checkShell;
  runner.announce(
    `New: ${what(!!type, items.length)}${
      rights ? ". Checks run the agent's code with your rights (see --check-shell)" : ""
    }`,
  );
  const isTypeAllowed = !type || await allows(`Type: ${type}. ${EXPECTED[type]}`, "type");
  const allowed: string[] = [];
  for (const { id, item, verify } of items) {
    if (await allows(`${oneLine(item)}\n${verify.replace(/^/gm, "    $ ")}`, "check")) allowed.push(id);
  }
  await confirm(goal, confirmed, record);
  confirmed.update({
    approved: [...confirmed.value!.approved, ...allowed],
    ...type && isTypeAllowed && { approvedType: type },
  });
  const message = `Before the work, ${
    what(!isTypeAllowed, items.length - allowed.length)
  } must be confirmed, by a run on a terminal or with --yes`;
  return {
    state: { ...state, checked: undefined },
    stall: isRefused ? { reason: "ApprovalNeeded", message } : undefined,
  };
}

/** Ends the current step, unless its call failed without progress, in which case it is tried again. */
async function settleStep(runner: Runner, state: RunState, proven: number): Promise<RunState> {
  const { step, checked } = state;
  if (!step || (isMidStep(runner.status) && proven <= step.proven)) return state;
  const changedFiles = (await runner.editedSince(step.tree, checked!.tree)).length > 0;
  runner.update(STEP_DONE);
  return { ...state, step: undefined, changedFiles };
}

export async function check(runner: Runner, state: RunState, record: GoalRecord): Promise<StepResult> {
  const { goal, options, confirmed } = runner;
  await confirm(goal, confirmed, record);
  runner.update({ phase: "Building" });
  const before = new Map(roundsOf(goal, record).at(-1)?.checks.map(({ id, result }) => [id, result]));
  // Before the first step the checks are meant to fail.
  const checked = await runner.surroundings.checking(
    () => checkItems(goal, record, options),
    (it) => stepsTaken(runner.status, confirmed.value) > 0 && roundFailure(it.round),
  );
  const { round } = checked;
  const [proven, failure] = [passCount(round.checks), roundFailure(round)];
  const settled = await settleStep(runner, { ...state, checked }, proven);

  runner.announce(
    round.changedPaths.length > 0 ? failure!.message : `${proven} of ${round.checks.length} proven`,
  );
  for (const { item, result } of round.checks.filter(({ id, result }) => before.get(id) !== result)) {
    goal.ws.system.say(`  ${result === "pass" ? "✓" : "✗"} ${oneLine(item)}`);
  }
  return { state: failure ? withFailure(settled, failureOf(round), proven) : settled };
}

/** Makes one call of the builder. Whether that ends the step is seen once the checks have run. */
export async function build(runner: Runner, state: RunState, record: GoalRecord): Promise<StepResult> {
  const { goal, options, confirmed } = runner;
  const { round, tree } = state.checked!;
  const step = state.step
    ?? { request: new AgentRequest(runner, "build"), tree, proven: passCount(round.checks) };
  const stall = await step.request.ready();
  if (stall) return { state, stall };

  const steps = stepsTaken(runner.status, confirmed.value) + (isMidStep(runner.status) ? 0 : 1);
  runner.update({ steps, job: { kind: "build", tries: step.request.tries } });
  const prompt = buildPrompt(record, {
    checks: round.checks,
    setback: runner.status.setback,
    repeats: state.progress?.repeats ?? 0,
  });
  const answer = await runner.surroundings.building(() =>
    step.request.call(`Step ${steps} of ${Math.max(steps, options.maxSteps)}`, prompt, {
      home: goal.home.ensure("."),
      // With --check-shell, the agent may not run the checks directly, outside that shell.
      checks: options.checkShell
        ? []
        : [...workItems(record), ...state.inherited].map(({ verify }) => verify),
    })
  );
  if (answer !== undefined) runner.update(STEP_DONE);
  return { state: { ...state, step, checked: undefined } };
}
