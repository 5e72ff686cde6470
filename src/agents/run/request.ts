// Asking something of an agent: the retries, the waits and the totals.
import type { GoalHandle } from "../../record/context.ts";
import { spendWords } from "../../review/views/status.ts";
import { formatTime, sleep } from "../../system/clock.ts";
import { GoalError } from "../../system/errors.ts";
import { redact } from "../../system/secrets/leaks.ts";
import type { CallFailure } from "../hosts/failure.ts";
import { agentFor, type Phase, type Rights } from "../hosts/presets.ts";
import { retryDelaySeconds, type Stall } from "../loop/next-step.ts";
import { refusedSection } from "../loop/prompts.ts";
import { callAgent } from "./agent.ts";
import type { Runner } from "./runner.ts";
import { addSpend } from "./supervisor.ts";

/** How many usage limits a request waits out. Without reset times, that is more than a day of waiting. */
const MOST_LIMITS = 60;

function clockWords(time: number): string {
  const isFar = time - Date.now() > 12 * 60 * 60 * 1000;
  const date = isFar ? { month: "short", day: "numeric" } as const : {};
  return new Date(time).toLocaleString("en-GB", {
    ...date,
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });
}

/** One thing asked of an agent, over as many calls as it takes. */
export class AgentRequest {
  tries = 1;
  /** How the last call failed, until the next is made. */
  failure?: CallFailure;
  private limits = 0;

  constructor(private readonly runner: Runner, private readonly phase: Phase) {}

  /** Waits until the next call may be made, or says why it may not. */
  async ready(): Promise<Stall | undefined> {
    const { runner, failure } = this;
    const { goal, options, supervisor } = runner;
    if (supervisor.exhausted()) return supervisor.exhausted();
    const spent = failure?.kind === "limit" ? ++this.limits > MOST_LIMITS : this.tries >= options.maxTries;
    if (failure && (spent || failure.kind === "permanent")) {
      return { reason: "StepFailed", message: failure.cause };
    }

    const stopped = await whileWanted(goal, supervisor.halted, async (signal) => {
      if (failure?.kind === "passing") {
        const delay = retryDelaySeconds(options.retryDelay, this.tries++);
        runner.announce(`${failure.cause}. Trying again in ${delay} s`);
        await sleep(delay, signal);
      } else if (failure) runner.announce(failure.cause);
      this.failure = undefined;
      await this.waitOutLimit(signal);
      return signal.aborted;
    });
    return supervisor.exhausted() ?? (stopped ? STOPPED : undefined);
  }

  /** Waits until the usage limit ends. It loops, since another goal's call may extend the limit. */
  private async waitOutLimit(signal: AbortSignal): Promise<void> {
    const { runner } = this;
    const { supervisor, goal } = runner;
    while (supervisor.limitedUntil > Date.now() && !signal.aborted && !supervisor.exhausted()) {
      const until = supervisor.limitedUntil;
      const text = `Usage limit: waiting until ${clockWords(until)}`;
      runner.announce(text);
      goal.ws.system.progress(text);
      runner.update({ waitingUntil: formatTime(new Date(until)) });
      await sleep((until - Date.now()) / 1000, signal);
    }
    runner.update({ waitingUntil: undefined });
  }

  /** Makes one call. Gives the answer, unless it failed or was stopped. */
  async call(what: string, prompt: string, rights?: Rights): Promise<string | undefined> {
    const { runner, phase } = this;
    const { goal, options, supervisor } = runner;
    const title = what + (this.tries > 1 ? `, try ${this.tries} of ${options.maxTries}` : "");
    runner.announce(title);
    goal.ws.system.progress(title);
    const { answer, failure, spent, stopped } = await whileWanted(
      goal,
      supervisor.halted,
      async (signal) => ({
        ...await callAgent(goal, {
          agent: agentFor(options, phase)!,
          phase,
          title,
          prompt,
          rights,
          budgetUSD: supervisor.budgetUSD,
          timeoutSeconds: options.stepTimeout,
          signal,
          origin: supervisor.ws,
          onSpawn: (pid) => runner.setAgentPid(pid),
        }),
        stopped: signal.aborted,
      }),
    );
    supervisor.count(spent);
    runner.setAgentPid(undefined);
    runner.update({ spent: addSpend(runner.status.spent, spent) });
    if (spent.tokens) runner.announce(`So far: ${spendWords(runner.status.spent!)}`);

    if (stopped) return undefined;
    if (failure?.kind === "limit") supervisor.meetLimit(failure.until);
    else supervisor.gotThrough();
    this.failure = failure;
    return failure ? undefined : answer;
  }
}

// Asking a read-only agent for an answer that must be usable.

export interface Question<T> {
  phase: "plan" | "review";
  prompt: string;
  /** Throwing `invalid-input` sends the answer back to the agent. */
  read(answer: string): T | Promise<T>;
}

export type Asked<T> = { answer: T } | { stall: Stall };

const TITLES = { plan: "Planning", review: "Review" };

export async function ask<T>(runner: Runner, { phase, prompt, read }: Question<T>): Promise<Asked<T>> {
  const request = new AgentRequest(runner, phase);
  for (let rejection: string | undefined;;) {
    const stall = await request.ready();
    if (runner.interruption.aborted) throw new GoalError("interrupted", "Interrupted", "Run it again");
    if (stall) return { stall };
    const answer = await request.call(TITLES[phase], prompt + refusedSection(rejection));
    try {
      if (answer !== undefined) return { answer: await read(answer) };
    } catch (error) {
      if (!(error instanceof GoalError) || !["invalid-input", "limit-exceeded"].includes(error.code)) {
        throw error;
      }
      rejection = await redact(error.message, runner.goal.ws.root);
      request.failure = { kind: "passing", cause: rejection };
    }
  }
}

// Waits and calls that end early when they are no longer wanted.

/** Something outside the run ended a wait or a call. The loop then finds out what. */
export const STOPPED: Stall = { reason: "Paused", message: "The goal was stopped from outside" };

const POLL_MS = 1000;
/** Wait this many polls before stopping an agent, so that one that paused its own goal can finish and report. */
const POLLS_BEFORE_STOPPING = 3;

/** Whether the goal was paused or closed. One that cannot be read just now counts as still active. */
async function isStopped({ goals, id }: GoalHandle): Promise<boolean> {
  const record = await goals.read(id).catch(() => undefined);
  return !!record && record.goal.status.execution !== "active";
}

/** Runs `action` with a signal that aborts on Ctrl-C, with `halted`, or soon after the goal is paused or closed. */
async function whileWanted<T>(
  goal: GoalHandle,
  halted: AbortSignal,
  action: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const unwanted = new AbortController();
  let sightings = 0;
  const watch = setInterval(async () => {
    sightings = await isStopped(goal) ? sightings + 1 : 0;
    if (sightings >= POLLS_BEFORE_STOPPING) unwanted.abort();
  }, POLL_MS);
  try {
    return await action(AbortSignal.any([goal.ws.system.interruption(), halted, unwanted.signal]));
  } finally {
    clearInterval(watch);
  }
}
