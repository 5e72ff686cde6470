// Calling agents for one goal: the retries, the waits and the totals.
import type { Goal, RunInput, RunStatus } from "../../../gen/types.ts";
import { readRun, writeRun } from "../../backlog/run-state.ts";
import { type GoalHandle, keyOf } from "../../record/context.ts";
import { readSettings, SETTINGS_FILE } from "../../record/settings.ts";
import { changedPaths, type Tree } from "../../record/tree/listing.ts";
import { readTree } from "../../record/tree/tree.ts";
import { spendWords } from "../../review/views/status.ts";
import { formatTime, sleep } from "../../system/clock.ts";
import { GoalError } from "../../system/errors.ts";
import { redact } from "../../system/secrets/leaks.ts";
import { oneLine } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import type { CallFailure } from "../hosts/failure.ts";
import { agentFor, type Agents, isPreset, type Phase, type Rights } from "../hosts/presets.ts";
import { retryDelaySeconds, type Stall } from "../loop/next-step.ts";
import { refusedSection } from "../loop/prompts.ts";
import { callAgent } from "./agent.ts";
import { addSpend, type Supervisor } from "./supervisor.ts";

export type CallOptions = Agents & Pick<RunInput, "stepTimeout" | "retryDelay" | "maxTries">;

/** The agent that was given, or else that of the settings. */
export async function chooseAgent(ws: Workspace, given: string | undefined): Promise<string> {
  const agent = given ?? (await readSettings(ws)).agent;
  if (!agent) {
    const hint =
      `Give --agent claude, codex, gemini or a shell command, or set \`agent\` in ${SETTINGS_FILE}`;
    throw new GoalError("usage", "No agent is named", hint);
  }
  if (!given && !isPreset(agent)) ws.system.say(`The agent, from ${SETTINGS_FILE}: ${oneLine(agent)}`);
  return agent;
}

const LOG_BYTES = 64 * 1024 * 1024;

/** Whoever calls agents for one goal, and keeps the status that others see of it. */
export class Caller<Options extends CallOptions = CallOptions> {
  /** Read from the home once and then kept in memory, since an agent could edit the stored copy. */
  private current: RunStatus;
  private lastSaid = "";
  private readonly started = performance.now();

  constructor(
    readonly goal: GoalHandle,
    readonly options: Options,
    readonly supervisor: Supervisor,
    private readonly stored: Goal,
  ) {
    this.current = readRun(goal.home, keyOf(goal), stored) ?? { phase: "Planning", steps: 0 };
  }

  get status(): RunStatus {
    return this.current;
  }

  get interruption(): AbortSignal {
    return this.goal.ws.system.interruption();
  }

  update(change: Partial<RunStatus>): void {
    const status = { ...this.current, ...change };
    if (JSON.stringify(status) === JSON.stringify(this.current)) return;
    writeRun(this.goal.home, keyOf(this.goal), this.stored, this.current = status);
  }

  /** Tells whoever is watching, with the time since the run began. */
  announce(text: string): void {
    const seconds = Math.floor((performance.now() - this.started) / 1000);
    this.lastSaid = `[${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}] ${text}`;
    this.goal.ws.system.say(this.lastSaid);
  }

  /** The files that differ from `before`, except this run's own log (such as `nohup.out`). */
  async changedSince(before: Tree, now?: Tree): Promise<string[]> {
    const { root, disk } = this.goal.ws;
    const isOwnLog = (file: string) =>
      disk.stat(file)?.isFile && new TextDecoder().decode(disk.read(file, LOG_BYTES)).includes(this.lastSaid);
    return changedPaths(before, now ?? await readTree(root)).filter((name) => !isOwnLog(`${root}/${name}`));
  }

  /** Called with an agent's PID when it starts, and with `undefined` when it has ended. */
  setAgentPid(_pid: number | undefined): void {}
}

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
    caller.update({ spent: addSpend(caller.status.spent, spent) });
    if (spent.tokens) caller.announce(`So far: ${spendWords(caller.status.spent!)}`);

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

export async function askAs<T>(caller: Caller, { phase, prompt, read }: Question<T>): Promise<Asked<T>> {
  const request = new AgentRequest(caller, phase);
  for (let rejection: string | undefined;;) {
    const stall = await request.ready();
    if (caller.interruption.aborted) throw new GoalError("interrupted", "Interrupted", "Run it again");
    if (stall) return { stall };
    const answer = await request.call(TITLES[phase], prompt + refusedSection(rejection));
    try {
      if (answer !== undefined) return { answer: await read(answer) };
    } catch (error) {
      if (!(error instanceof GoalError) || !["invalid-input", "limit-exceeded"].includes(error.code)) {
        throw error;
      }
      rejection = await redact(error.message, caller.goal.ws.root);
      request.failure = { kind: "passing", cause: rejection };
    }
  }
}

/** Asks one question outside a run. */
export async function ask<T>(
  goal: GoalHandle,
  options: CallOptions,
  supervisor: Supervisor,
  question: Question<T>,
): Promise<Asked<T>> {
  const record = await goal.goals.read(goal.id);
  return askAs(new Caller(goal, options, supervisor, record.goal), question);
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
