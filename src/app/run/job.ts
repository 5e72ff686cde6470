// The one path for planning and building alike: record the call, make it, and climb the retry ladder.
import type { Job } from "../../../gen/types.ts";
import { redact } from "../../exec/redact.ts";
import { GoalError } from "../../model/base/errors.ts";
import { plural } from "../../model/base/text.ts";
import { workItems } from "../../model/ledger/protection.ts";
import { regressions, termsOf } from "../../model/ledger/terms.ts";
import { ledgerView } from "../../model/ledger/view.ts";
import { retryDelaySeconds, type Stall, stepsTaken } from "../../model/loop/next-step.ts";
import { parsePlan } from "../../model/loop/planner-output.ts";
import { completeBuild, completePlan, startJob } from "../../model/loop/transitions.ts";
import type { GoalRecord } from "../../model/record/record.ts";
import { recover } from "../../stores/folder/recovery.ts";
import { buildPrompt, planPrompt } from "../../views/prompts.ts";
import { gatherAdditions } from "../additions.ts";
import { callAgent } from "./agent.ts";
import { identify } from "./orphan.ts";
import { agentCommand } from "./presets.ts";
import type { Runner } from "./runner.ts";

interface JobKind {
  title(record: GoalRecord): string;
  prompt(record: GoalRecord, lastFailure: string | undefined): string;
  /** Stores what the agent produced. Throwing `invalid-input` sends it back to the agent. */
  complete(stdout: string, record: GoalRecord): Promise<Stall | undefined>;
}

function planning(runner: Runner): JobKind {
  return {
    title: () => "Planning",
    prompt: planPrompt,
    async complete(stdout, record) {
      const others = parsePlan(stdout);
      const known = record.goal.spec.ledger;
      if (others.length === 0 && workItems(record).length === 0) {
        return { reason: "EmptyLedger", message: "The planner produced no items" };
      }
      const additions = await gatherAdditions(
        runner.ws,
        { item: [], verify: [], protect: [] },
        { others, hasBaseline: !!known },
      );
      const planned = await runner.whileActive((current, moment) => completePlan(current, additions, moment));
      runner.replan = false;
      if (planned) {
        runner.announce(
          `Planned ${plural(planned.goal.spec.ledger!.length - (known?.length ?? 0), "new item")}`,
        );
      }
    },
  };
}

function building(runner: Runner): JobKind {
  return {
    title: ({ goal }) => `Step ${goal.status.run!.steps} of ${runner.options.maxSteps}`,
    prompt: (record) => buildPrompt(record, ledgerView(record), runner.ws.goalWords()),
    complete: async () => void await runner.whileActive(completeBuild),
  };
}

function sleep(seconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((done) => {
    const wake = () => (clearTimeout(timer), signal.removeEventListener("abort", wake), done());
    const timer = setTimeout(wake, signal.aborted ? 0 : seconds * 1000);
    signal.addEventListener("abort", wake);
  });
}

/** Looks at what the agent left. Gives nothing if the job cannot go on, for the reconciler to say why. */
async function afterAgent(runner: Runner): Promise<GoalRecord | undefined> {
  const { ws, dir, confirmed } = runner;
  confirmed.update({ agent: undefined });
  // The agent's own `goal` may have been killed in the middle of a write.
  await recover(ws, dir);
  const record = await runner.read();
  const intact = regressions(confirmed.value!.terms, record).length === 0;
  return intact && record.goal.status.execution === "active" && !runner.interrupted ? record : undefined;
}

export async function runJob(
  runner: Runner,
  kind: Job["kind"],
  known: GoalRecord,
): Promise<Stall | undefined> {
  const { ws, dir, options, confirmed } = runner;
  const job = kind === "plan" ? planning(runner) : building(runner);
  const command = agentCommand(kind === "plan" && options.planner || options.agent, kind);
  const unfinished = known.goal.status.run?.job;
  confirmed.update({ terms: termsOf(known) });
  runner.checked = false;

  let failure: { cause: string; retry: boolean } | undefined;
  for (let tries = unfinished?.kind === kind ? unfinished.tries : 1; !runner.interrupted; tries++) {
    const started = await runner.whileActive((record, moment) =>
      startJob(record, { kind, tries }, stepsTaken(record, confirmed.value), moment)
    );
    if (!started) return;
    const { steps } = started.goal.status.run!;
    const title = job.title(started) + (tries > 1 ? `, try ${tries} of ${options.maxTries}` : "");
    runner.announce(title);
    ws.system.progress(title);
    const reply = await callAgent(ws, dir, {
      command,
      kind,
      label: kind === "plan" ? "plan" : `step-${steps}`,
      prompt: job.prompt(started, failure?.cause),
      timeoutSeconds: options.stepTimeout,
      onSpawn: (pid) =>
        confirmed.update({ agent: identify(pid), steps: Math.max(steps, confirmed.value!.steps) }),
    });
    const record = await afterAgent(runner);
    if (!record) return;

    failure = reply.failure;
    try {
      if (!failure) return await job.complete(reply.stdout, record);
    } catch (error) {
      if (!(error instanceof GoalError) || !["invalid-input", "limit-exceeded"].includes(error.code)) {
        throw error;
      }
      failure = { cause: await redact(error.message, ws.root), retry: true };
    }
    if (!failure.retry || tries >= options.maxTries) return { reason: "StepFailed", message: failure.cause };
    const delay = retryDelaySeconds(options.retryDelay, tries);
    runner.announce(`${failure.cause}. Trying again in ${delay} s`);
    await sleep(delay, ws.system.interruption());
  }
}
