// The one path for planning and building alike: record the call, make it, and climb the retry ladder.
import type { Job } from "../../../gen/types.ts";
import { redact } from "../../exec/redact.ts";
import { GoalError } from "../../model/base/errors.ts";
import { plural } from "../../model/base/text.ts";
import { appendItems } from "../../model/gate/items.ts";
import { workItems } from "../../model/ledger/protection.ts";
import { regressions, termsOf } from "../../model/ledger/terms.ts";
import { ledgerView } from "../../model/ledger/view.ts";
import { retryDelaySeconds, type Stall, stepsTaken } from "../../model/loop/next-step.ts";
import { parsePlan } from "../../model/loop/planner-output.ts";
import { startJob } from "../../model/loop/transitions.ts";
import { type GoalRecord, withStatus } from "../../model/record/record.ts";
import { buildPrompt, planPrompt } from "../../views/prompts.ts";
import { gatherAdditions } from "../additions.ts";
import { wordsOf } from "../context.ts";
import { roundsOf } from "../judge.ts";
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
      const planned = await runner.move((current, moment) => ({
        record: current.goal.status.execution === "active"
          ? appendItems(current, additions, moment)
          : current,
        result: { ...runner.state(current), job: undefined },
      }));
      runner.replan = false;
      if (planned.goal.status.execution === "active") {
        runner.announce(
          `Planned ${plural(planned.goal.spec.ledger!.length - (known?.length ?? 0), "new item")}`,
        );
      }
    },
  };
}

function building(runner: Runner): JobKind {
  return {
    title: (record) => `Step ${runner.state(record).steps} of ${runner.options.maxSteps}`,
    prompt: (record) =>
      buildPrompt(
        withStatus(record, { run: runner.state(record) }),
        ledgerView(record, roundsOf(runner.goal, record)),
        wordsOf(runner.goal),
      ),
    complete(_stdout, record) {
      const run = runner.state(record);
      return Promise.resolve(
        void runner.save(record, { ...run, job: run.job && { ...run.job, done: true } }),
      );
    },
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
  const { confirmed } = runner;
  confirmed.update({ agent: undefined });
  const record = await runner.read();
  const intact = regressions(confirmed.value!.terms, record).length === 0;
  return intact && record.goal.status.execution === "active" && !runner.interrupted ? record : undefined;
}

export async function runJob(
  runner: Runner,
  kind: Job["kind"],
  known: GoalRecord,
): Promise<Stall | undefined> {
  const { ws, goal, options, confirmed } = runner;
  const job = kind === "plan" ? planning(runner) : building(runner);
  const command = agentCommand(kind === "plan" && options.planner || options.agent, kind);
  const unfinished = runner.state(known).job;
  confirmed.update({ terms: termsOf(known) });
  runner.checked = false;

  let failure: { cause: string; retry: boolean } | undefined;
  for (let tries = unfinished?.kind === kind ? unfinished.tries : 1; !runner.interrupted; tries++) {
    const started = await runner.read();
    if (started.goal.status.execution !== "active") return;
    const before = runner.state(started);
    const run = startJob(
      before,
      { kind, tries },
      stepsTaken(before, confirmed.value),
      runner.statuses(started),
    );
    runner.save(started, run);
    const { steps } = run;
    const title = job.title(started) + (tries > 1 ? `, try ${tries} of ${options.maxTries}` : "");
    runner.announce(title);
    ws.system.progress(title);
    const reply = await callAgent(goal, {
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
