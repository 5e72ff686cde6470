// How long a run waits before it calls an agent again. Each wait is twice the last, up to a bound.

export function retryDelaySeconds(first: number, failedTries: number): number {
  return Math.min(first * 2 ** (failedTries - 1), 5 * 60);
}

/** For a usage limit whose end is not known. By default it starts at a minute. */
export function limitDelaySeconds(firstRetry: number, limitsMet: number): number {
  return Math.min(Math.max(1, 30 * firstRetry) * 2 ** (limitsMet - 1), 30 * 60);
}
