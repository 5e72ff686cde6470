// Whether a run's steps are getting anywhere.
import type { RoundResult } from "../../record/format/round.ts";
import { digest } from "../../system/digest.ts";

/** Where the work stands after a step, or before the first. */
export interface StepOutcome {
  /** A signature of the present failure, for recognising it when it recurs. */
  failure: string;
  proven: number;
  changedFiles?: boolean;
}

export interface Progress {
  /** A digest of each failure that the run has met. */
  failures: readonly string[];
  mostProven: number;
  /** Steps in a row that ended in a failure met before. Going back and forth between two counts too. */
  repeats: number;
  /** Steps in a row that changed no file and proved nothing new. */
  idle: number;
}

const MOST_IDLE_STEPS = 3;
/** Higher than MOST_IDLE_STEPS, since a terse check fails in the same way until the work is complete. */
const MOST_REPEATS = 5;

/** Timings, line numbers, IDs and temporary names differ between two runs of the same failure. */
export function withoutNoise(text: string): string {
  return text.replace(/\/(tmp|var\/folders)\/\S+/g, "").replace(/\w+/g, (word) => /\d/.test(word) ? "" : word)
    .replace(/\W+/g, " ");
}

export function failureOf({ checks }: RoundResult): string {
  return JSON.stringify(
    checks.filter(({ result }) => result !== "pass")
      .map(({ id, result, tests, output }) => [id, result, tests, withoutNoise(output)]),
  );
}

export function advance(
  progress: Progress | undefined,
  { failure, proven, changedFiles }: StepOutcome,
): Progress {
  const met = digest(failure);
  if (!progress) return { failures: [met], mostProven: proven, repeats: 0, idle: 0 };
  const { failures, mostProven, repeats, idle } = progress;
  return {
    failures: [...failures, met],
    mostProven: Math.max(proven, mostProven),
    repeats: failures.includes(met) ? repeats + 1 : 0,
    idle: changedFiles || proven > mostProven ? 0 : idle + 1,
  };
}

/** Why more steps are not worth their cost, if they are not. */
export function whyStuck({ idle, repeats }: Progress): string | undefined {
  if (idle >= MOST_IDLE_STEPS) return `${idle} steps in a row changed no file and proved nothing new`;
  return repeats >= MOST_REPEATS ? `${repeats} steps in a row only repeated an earlier failure` : undefined;
}
