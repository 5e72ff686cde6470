// What agents' calls have used, and the caps on it.
import type { RunInput, Spend } from "../../../gen/types.ts";
import { plural } from "../base/text.ts";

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

const dollars = (amount: number): string => `$${amount.toFixed(amount < 0.01 ? 4 : 2)}`;

/** Such as "3 calls, 12,400 tokens, $0.31". */
export function spendWords({ calls, tokens, costUSD }: Spend): string {
  return [
    plural(calls, "call"),
    tokens && `${String(tokens).replace(/\B(?=(\d{3})+$)/g, ",")} tokens`,
    costUSD && dollars(costUSD),
  ].filter(Boolean).join(", ");
}

/** The flag whose cap has been reached, if any has. */
export function reachedCap(caps: Caps, spent: Spend, elapsedSeconds: number): string | undefined {
  const { maxCost = Infinity, maxTokens = Infinity, maxTime = Infinity } = caps;
  if ((spent.costUSD ?? 0) >= maxCost) return `--max-cost ${maxCost}`;
  if ((spent.tokens ?? 0) >= maxTokens) return `--max-tokens ${maxTokens}`;
  return elapsedSeconds >= maxTime ? `--max-time ${maxTime}` : undefined;
}
