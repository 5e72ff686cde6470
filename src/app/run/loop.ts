// The worker: it asks the reconciler for the next step, carries it out, and asks again.
import path from "path-browserify";
import type { RunResult } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import { protections } from "../../model/ledger/protection.ts";
import { nextStep, type Stall, type Step } from "../../model/loop/next-step.ts";
import { resume, stall } from "../../model/loop/transitions.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { requireVersion } from "../../model/transitions/guards.ts";
import { ConfirmedCopy } from "../../stores/home/confirmed.ts";
import { isWithin } from "../../system/workspace.ts";
import { whileRunning } from "../claims.ts";
import type { OpenGoal } from "../context.ts";
import { holdsOn } from "../holds.ts";
import { roundsOf } from "../judge.ts";
import { runJob } from "./job.ts";
import { endOrphan } from "./orphan.ts";
import { type Ending, runResult } from "./result.ts";
import { Runner, type RunOptions } from "./runner.ts";
import { approve, check, finish } from "./steps.ts";

function carryOut(runner: Runner, step: Step, record: GoalRecord): Stall | Promise<Stall | undefined> {
  switch (step.do) {
    case "stall":
      return step;
    case "plan":
    case "build":
      return runJob(runner, step.do, record);
    case "approve":
      return approve(runner, record, step.items);
    case "check":
      return check(runner, record);
    case "finish":
      return finish(runner, record);
    default:
      return runner.move((current) => resume(current, runner.state(current))).then(() => undefined);
  }
}

/** An agent that is denied `supersede` could still do it on the quiet, so its successor is not trusted. */
function taintedLineage({ goal }: Runner, record: GoalRecord): Ending | undefined {
  const lineage = record.goal.spec.lineage ?? [];
  // A drop counts however many supersessions after the agent's it was made.
  for (
    const { goalRef } of lineage.slice(0, lineage.findLastIndex(({ dropped }) => dropped.length > 0) + 1)
  ) {
    const copy = confirmedCopyOf({ ...goal, id: goalRef.name });
    if (!copy.value?.closedByAgent) continue;
    const message =
      `"${goalRef.name}" was superseded while an agent was working on it, and items were dropped`;
    return { record, stall: { reason: "LedgerRegressed", message }, copy };
  }
}

async function preflight(runner: Runner, record: GoalRecord): Promise<void> {
  const { ws, goal, options, confirmed } = runner;
  requireVersion(record, options.expectedResourceVersion);
  if (options.planOnly || record.goal.status.outcome !== "open") return;
  const [unmet] = await holdsOn(goal, record);
  if (unmet) throw unmet;
  if (isWithin(ws.root, ws.real(confirmed.file))) {
    ws.system.warn(
      "The confirmed ledger lies inside the workspace, where the agent can edit it. Set XDG_STATE_HOME",
    );
  }
  if (protections(record).size === 0) {
    runner.announce(
      "No path is protected: the agent can edit the tests (see --protect)",
    );
  }
  if (!options.checkShell) {
    runner.announce("Checks run the agent's code with your rights (see --check-shell)");
  }
}

async function reconcile(runner: Runner): Promise<Ending> {
  const { goal, options, confirmed } = runner;
  let record = await runner.read();
  const tainted = record.goal.status.outcome === "open" && taintedLineage(runner, record);
  if (tainted) return tainted;
  await preflight(runner, record);
  for (; !runner.interrupted; record = await runner.read()) {
    const { replan, checked } = runner;
    const step = nextStep({
      ...options,
      record,
      run: runner.state(record),
      rounds: roundsOf(goal, record),
      confirmed: confirmed.value,
      replan,
      checked,
    });
    if (step.do === "stop") return { record };
    const stalled = await carryOut(runner, step, record);
    if (!stalled || runner.interrupted) continue;
    // Before there is a ledger, the criteria are still a person's to change between runs.
    if (!record.goal.spec.ledger && stalled.reason !== "LedgerRegressed") confirmed.forget();
    return {
      record: await runner.move((current, moment) => stall(current, runner.state(current), stalled, moment)),
      stall: stalled,
    };
  }
  return { record, interrupted: true };
}

const UNREADABLE = ["ledger-regressed", "invalid-record", "merge-conflict", "not-found"];

export function confirmedCopyOf({ ws, goals, id }: OpenGoal): ConfirmedCopy {
  return new ConfirmedCopy(ws, path.join(ws.root, goals.address(id)));
}

/** Drives one goal until it is achieved or cannot go on. */
export function runGoal(goal: OpenGoal, options: RunOptions): Promise<RunResult> {
  return whileRunning(goal, "goal run", async () => {
    const confirmed = confirmedCopyOf(goal);
    const runner = new Runner(goal, options, confirmed);
    if (confirmed.value?.agent) {
      await endOrphan(confirmed.value.agent);
      confirmed.update({ agent: undefined });
    }
    const ending = await reconcile(runner).catch(async (error): Promise<Ending> => {
      if (!(error instanceof GoalError)) throw error;
      // However the run ends, it notes a closing that was not its own.
      await runner.read().catch(() => {});
      if (error.code === "interrupted") return { interrupted: true };
      // A record that no longer loads cannot hold its stall, and is left as it is.
      if (error.code !== "ledger-regressed" && !(confirmed.value && UNREADABLE.includes(error.code))) {
        throw error;
      }
      return { stall: { reason: "LedgerRegressed", message: error.message } };
    });
    return runResult(runner, ending);
  });
}
