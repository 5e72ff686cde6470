// One thing asked of an agent, over as many calls as it takes: the retries, the waits and the totals.
import type { CallFailure } from "../../model/agents/failure.ts";
import { addSpend, spendWords } from "../../model/agents/spend.ts";
import { formatTime } from "../../model/base/time.ts";
import { retryDelaySeconds } from "../../model/loop/delays.ts";
import type { Stall } from "../../model/loop/next-step.ts";
import { sleep } from "../../system/sleep.ts";
import { callAgent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { agentFor, type Phase, type Rights } from "./presets.ts";
import { STOPPED, whileWanted } from "./watch.ts";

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

export class AgentRequest {
  tries = 1;
  /** How the last call failed, until the next is made. */
  failure?: CallFailure;
  private limits = 0;

  constructor(private readonly caller: Caller, private readonly phase: Phase) {}

  /** Waits until the next call may be made, or says why it may not. */
  async ready(): Promise<Stall | undefined> {
    const { caller, failure } = this;
    const { goal, options, supervisor } = caller;
    if (supervisor.exhausted()) return supervisor.exhausted();
    const spent = failure?.kind === "limit" ? ++this.limits > MOST_LIMITS : this.tries >= options.maxTries;
    if (failure && (spent || failure.kind === "permanent")) {
      return { reason: "StepFailed", message: failure.cause };
    }

    const stopped = await whileWanted(goal, supervisor.halted, async (signal) => {
      if (failure?.kind === "passing") {
        const delay = retryDelaySeconds(options.retryDelay, this.tries++);
        caller.announce(`${failure.cause}. Trying again in ${delay} s`);
        await sleep(delay, signal);
      } else if (failure) caller.announce(failure.cause);
      this.failure = undefined;
      await this.waitOutLimit(signal);
      return signal.aborted;
    });
    return supervisor.exhausted() ?? (stopped ? STOPPED : undefined);
  }

  /** Waits until the usage limit ends. It loops, since another goal's call may extend the limit. */
  private async waitOutLimit(signal: AbortSignal): Promise<void> {
    const { caller } = this;
    const { supervisor, goal } = caller;
    while (supervisor.limitedUntil > Date.now() && !signal.aborted && !supervisor.exhausted()) {
      const until = supervisor.limitedUntil;
      const text = `Usage limit: waiting until ${clockWords(until)}`;
      caller.announce(text);
      goal.ws.system.progress(text);
      caller.update({ waitingUntil: formatTime(new Date(until)) });
      await sleep((until - Date.now()) / 1000, signal);
    }
    caller.update({ waitingUntil: undefined });
  }

  /** Makes one call. Gives the answer, unless it failed or was stopped. */
  async call(what: string, prompt: string, rights?: Rights): Promise<string | undefined> {
    const { caller, phase } = this;
    const { goal, options, supervisor } = caller;
    const title = what + (this.tries > 1 ? `, try ${this.tries} of ${options.maxTries}` : "");
    caller.announce(title);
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
          onSpawn: (pid) => caller.setAgentPid(pid),
        }),
        stopped: signal.aborted,
      }),
    );
    supervisor.count(spent);
    caller.setAgentPid(undefined);
    caller.update({ spent: addSpend(caller.state.spent, spent) });
    if (spent.tokens) caller.announce(`So far: ${spendWords(caller.state.spent!)}`);

    if (stopped) return undefined;
    if (failure?.kind === "limit") supervisor.meetLimit(failure.until);
    else supervisor.gotThrough();
    this.failure = failure;
    return failure ? undefined : answer;
  }
}
