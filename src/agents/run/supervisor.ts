// What all the goals of one invocation share: the caps, the wait for a usage limit, and who is told of the ending.
import type { RunInput, RunResult, Spend } from "../../../gen/types.ts";
import { spendWords } from "../../review/views/status.ts";
import { GoalError } from "../../system/errors.ts";
import { runProcess, Tail } from "../../system/process.ts";
import { plainText } from "../../system/secrets/leaks.ts";
import { clip, oneLine } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import { hostOf } from "../hosts/events.ts";
import { agentFor, type Agents } from "../hosts/presets.ts";
import { limitDelaySeconds, type Stall } from "../loop/next-step.ts";

type Caps = Pick<RunInput, "maxCost" | "maxTokens" | "maxTime">;

const NOTHING_SPENT: Spend = { calls: 0, seconds: 0 };

/** A total that no call has reported stays absent, and is not shown as zero. */
function add(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined && b === undefined ? undefined : Number(((a ?? 0) + (b ?? 0)).toFixed(6));
}

export function addSpend(total: Spend | undefined = NOTHING_SPENT, more: Spend): Spend {
  return {
    calls: total.calls + more.calls,
    seconds: add(total.seconds, more.seconds)!,
    tokens: add(total.tokens, more.tokens),
    costUSD: add(total.costUSD, more.costUSD),
  };
}

/** The flag whose cap has been reached, if any has. */
export function reachedCap(caps: Caps, spent: Spend, elapsedSeconds: number): string | undefined {
  const { maxCost = Infinity, maxTokens = Infinity, maxTime = Infinity } = caps;
  if ((spent.costUSD ?? 0) >= maxCost) return `--max-cost ${maxCost}`;
  if ((spent.tokens ?? 0) >= maxTokens) return `--max-tokens ${maxTokens}`;
  return elapsedSeconds >= maxTime ? `--max-time ${maxTime}` : undefined;
}

type Limits = Agents & Caps & Pick<RunInput, "retryDelay" | "notify" | "holdout">;

const NOTIFY_TIMEOUT_MS = 30_000;

/** Refuses --max-cost or --max-tokens if an agent does not report that figure. */
function requireReports(options: Limits): void {
  for (const phase of ["plan", "build", "review"] as const) {
    const agent = agentFor(options, phase);
    if (!agent) continue;
    const host = hostOf(agent);
    const [flag, what] = options.maxCost !== undefined && !host?.reportsCost
      ? ["--max-cost", "its cost"]
      : options.maxTokens !== undefined && !host
      ? ["--max-tokens", "its tokens"]
      : [];
    if (!flag) continue;
    throw new GoalError(
      "usage",
      `Cannot hold to ${flag}: the agent "${clip(oneLine(agent), 40)}" does not report ${what}`,
      `Use ${host ? "--max-tokens" : "--max-steps"} or --max-time`,
    );
  }
}

/** Agents and checks inherit our environment, into which `npm run` and `sudo` copy our command line. */
function hideFromChildren(holdout: string): void {
  const telling = Object.entries(Deno.env.toObject())
    .filter(([, value]) => value === holdout || value.includes("--holdout"));
  for (const [name] of telling) Deno.env.delete(name);
}

export class Supervisor {
  spent: Spend = NOTHING_SPENT;
  /** Until when no call is made, in milliseconds since the epoch. */
  limitedUntil = 0;
  /** A goal has stalled in the user's own tree, and left its work there. */
  hasLeftovers = false;
  /** Limits met since a call last got through. */
  private limitsInARow = 0;
  private readonly started = Date.now();
  private readonly halt = new AbortController();

  /** `ws` is where the person started the run. */
  constructor(readonly ws: Workspace, private readonly options: Limits) {
    requireReports(options);
    if (options.holdout) hideFromChildren(options.holdout);
    if (options.maxTime) {
      Deno.unrefTimer(setTimeout(() => this.halt.abort(), options.maxTime * 1000 + 1));
    }
  }

  /** Aborts once a cap is reached, which stops the calls that are under way. */
  get halted(): AbortSignal {
    return this.halt.signal;
  }

  get budgetUSD(): number | undefined {
    const { maxCost } = this.options;
    return maxCost && maxCost - (this.spent.costUSD ?? 0);
  }

  /** Why no further call may be made, if none may. A usage limit that outlasts the time is not worth waiting for. */
  exhausted(): Stall | undefined {
    const nextCall = Math.max(Date.now(), this.limitedUntil);
    const cap = reachedCap(this.options, this.spent, (nextCall - this.started) / 1000);
    if (!cap) return undefined;
    const when = nextCall > Date.now() ? "would be reached during the usage limit" : "is reached";
    return {
      reason: "BudgetExhausted",
      message: `The cap ${cap} ${when}, after ${spendWords(this.spent)}`,
      hint: "Run again to go on: each run counts its caps afresh",
    };
  }

  count(call: Spend): void {
    this.spent = addSpend(this.spent, call);
    if (this.exhausted()) this.halt.abort();
  }

  /** Holds back every goal's calls until a limit ends. If the agent did not say when, each wait is longer. */
  meetLimit(until = 0): void {
    const now = Date.now();
    // Calls that ran side by side hit the same limit, so count it only once.
    if (this.limitedUntil <= now) this.limitsInARow++;
    const guess = Math.max(
      this.limitedUntil,
      now + 1000 * limitDelaySeconds(this.options.retryDelay, this.limitsInARow),
    );
    this.limitedUntil = until > now ? Math.max(until, this.limitedUntil) : guess;
  }

  gotThrough(): void {
    this.limitsInARow = 0;
  }

  /** Runs `--notify`. Its failure is no failure of the run. */
  async notify(ws: Workspace, result: RunResult): Promise<void> {
    const { notify } = this.options;
    if (!notify) return;
    const event = result.phase === "Converged" ? "achieved" : "needs-person";
    const output = new Tail(500);
    const { code } = await runProcess({
      argv: [
        "sh",
        "-c",
        `printf '%s\\n' "$1" | sh -c "$2"`,
        "sh",
        JSON.stringify({ event, ...result }),
        notify,
      ],
      cwd: ws.root,
      env: {},
      timeoutMs: NOTIFY_TIMEOUT_MS,
      signal: this.ws.system.interruption(),
      onOutput: (chunk) => output.add(chunk),
    });
    if (code !== 0) {
      this.ws.system.warn(`--notify exited with status ${code}: ${plainText(output.text()).trim()}`);
    }
  }
}
