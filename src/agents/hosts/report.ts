// What an agent's host says about one call, in the same terms for every host.
import type { RunInput, Spend } from "../../../gen/types.ts";

export interface HostReport {
  /** The model's last message. */
  answer?: string;
  /** Why the host says that the call failed. */
  error?: string;
  /** The HTTP status behind that error. */
  status?: number;
  /** When a usage limit that refused the call ends, in milliseconds since the epoch. */
  resetsAt?: number;
  /** Input and output together, cached input included. */
  tokens?: number;
  costUSD?: number;
}

/** What one of a host's JSON events adds to the report, and the line to show for it. */
export interface HostReading extends HostReport {
  shown?: string;
}

/** Reads the events of one call, in order. It may throw on an event of a shape that it does not know. */
export type EventReader = (event: never) => HostReading | undefined;

export function sum(values: readonly (number | undefined)[]): number {
  return values.reduce<number>((total, value) => total + (typeof value === "number" ? value : 0), 0);
}

export interface ToolInput {
  command?: string;
  file_path?: string;
  pattern?: string;
}

export function toolLine(name: string, input: ToolInput = {}): string {
  return input.command ? `$ ${input.command}` : `${name} ${input.file_path ?? input.pattern ?? ""}`.trim();
}

// What agents' calls have used, and the caps on it.

export type Caps = Pick<RunInput, "maxCost" | "maxTokens" | "maxTime">;

export const NOTHING_SPENT: Spend = { calls: 0, seconds: 0 };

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
