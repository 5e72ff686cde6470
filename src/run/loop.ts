// The worker: it asks the reconciler for the next step, carries it out, and asks again.
import path from "path-browserify";
import type { RunResult } from "../../gen/types.ts";
import { GoalError } from "../domain/base/errors.ts";
import { prerequisiteObstacle } from "../domain/ledger/gate.ts";
import { protections } from "../domain/ledger/protection.ts";
import type { GoalRecord } from "../domain/record/record.ts";
import { nextStep, type Stall, type Step } from "../domain/run/next-step.ts";
import { resume, stall } from "../domain/run/transitions.ts";
import { requireVersion } from "../domain/transitions/guards.ts";
import { readPrerequisites } from "../gate/finish.ts";
import { ConfirmedCopy } from "../store/confirmed.ts";
import { takeLease } from "../store/files/lease.ts";
import { holding } from "../store/files/locks.ts";
import { recover } from "../store/record/recovery.ts";
import { updateGoal } from "../store/record/update.ts";
import { isWithin, type Workspace } from "../store/workspace.ts";
import { runJob } from "./job.ts";
import { endOrphan } from "./orphan.ts";
import { type Ending, runResult } from "./result.ts";
import { type RunOptions, Session } from "./session.ts";
import { approve, check, finish } from "./steps.ts";

function carryOut(session: Session, step: Step, record: GoalRecord): Stall | Promise<Stall | undefined> {
  switch (step.do) {
    case "stall":
      return step;
    case "plan":
    case "build":
      return runJob(session, step.do, record);
    case "approve":
      return approve(session, record, step.items);
    case "check":
      return check(session, record);
    case "finish":
      return finish(session, record);
    default:
      return updateGoal(session.ws, session.dir, {}, resume).then(() => undefined);
  }
}

/** An agent that is denied `supersede` could still do it on the quiet, so its successor is not trusted. */
function taintedLineage({ ws, dir }: Session, record: GoalRecord): Ending | undefined {
  const lineage = record.goal.spec.lineage ?? [];
  // A drop counts however many supersessions after the agent's it was made.
  for (
    const { goalRef } of lineage.slice(0, lineage.findLastIndex(({ dropped }) => dropped.length > 0) + 1)
  ) {
    const copy = new ConfirmedCopy(ws, `${path.dirname(dir)}/${goalRef.name}`);
    if (!copy.value?.closedByAgent) continue;
    const message =
      `"${goalRef.name}" was superseded while an agent was working on it, and items were dropped`;
    return { record, stall: { reason: "LedgerRegressed", message }, copy };
  }
}

async function preflight(session: Session, record: GoalRecord): Promise<void> {
  const { ws, dir, options, confirmed } = session;
  requireVersion(record, options.expectedResourceVersion);
  if (options.planOnly || record.goal.status.outcome !== "open") return;
  const unmet = prerequisiteObstacle(record, await readPrerequisites(ws, dir, record));
  if (unmet) throw unmet;
  if (isWithin(ws.root, ws.real(confirmed.file))) {
    ws.host.warn(
      "The confirmed ledger lies inside the workspace, where the agent can edit it. Set XDG_STATE_HOME",
    );
  }
  if (protections(record).size === 0) {
    session.announce(
      "No path is protected: the agent can edit the tests (see --protect)",
    );
  }
  if (!options.checkShell) {
    session.announce("Checks run the agent's code with your rights (see --check-shell)");
  }
}

async function reconcile(session: Session): Promise<Ending> {
  const { ws, dir, options, confirmed } = session;
  let record = await session.read();
  const tainted = record.goal.status.outcome === "open" && taintedLineage(session, record);
  if (tainted) return tainted;
  await preflight(session, record);
  for (; !session.interrupted; record = await session.read()) {
    const { replan, checked } = session;
    const step = nextStep({ ...options, record, confirmed: confirmed.value, replan, checked });
    if (step.do === "stop") return { record };
    const stalled = await carryOut(session, step, record);
    if (!stalled || session.interrupted) continue;
    // Before there is a ledger, the criteria are still a person's to change between runs.
    if (!record.goal.spec.ledger && stalled.reason !== "LedgerRegressed") confirmed.forget();
    return {
      record: await updateGoal(ws, dir, {}, (current, moment) => stall(current, stalled, moment)),
      stall: stalled,
    };
  }
  return { record, interrupted: true };
}

const UNREADABLE = ["ledger-regressed", "invalid-record", "merge-conflict", "not-found"];

/** Drives one goal until it is achieved or cannot go on. */
export function runGoal(ws: Workspace, dir: string, options: RunOptions): Promise<RunResult> {
  return holding([() => takeLease(ws, dir, true)], async () => {
    const confirmed = new ConfirmedCopy(ws, dir);
    const session = new Session(ws, dir, options, confirmed);
    if (confirmed.value?.agent) {
      await endOrphan(confirmed.value.agent);
      confirmed.update({ agent: undefined });
    }
    await recover(ws, dir);
    const ending = await reconcile(session).catch(async (error): Promise<Ending> => {
      if (!(error instanceof GoalError)) throw error;
      // However the run ends, it notes a closing that was not its own.
      await session.read().catch(() => {});
      if (error.code === "interrupted") return { interrupted: true };
      // A record that no longer loads cannot hold its stall, and is left as it is.
      if (error.code !== "ledger-regressed" && !(confirmed.value && UNREADABLE.includes(error.code))) {
        throw error;
      }
      return { stall: { reason: "LedgerRegressed", message: error.message } };
    });
    return runResult(session, ending);
  });
}
