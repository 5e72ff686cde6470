import { sleep } from "./clock.ts";

export type Queue = <T>(action: () => Promise<T>) => Promise<T>;

/** Gives a function that runs actions one at a time, in the order in which they arrive. */
export function queue(): Queue {
  let last: Promise<unknown> = Promise.resolve();
  return (action) => {
    const result = last.then(action);
    last = result.catch(() => {});
    return result;
  };
}

const TRIES = 4;

/** Tries an action a few times, for failures that pass: a dropped connection, or a lock that git holds briefly. */
export async function persistently<T>(action: () => Promise<T>): Promise<T> {
  for (let tried = 1;; tried++) {
    try {
      return await action();
    } catch (error) {
      if (tried === TRIES) throw error;
      await sleep(0.05 * 3 ** tried * (0.5 + Math.random()));
    }
  }
}

const FIRST_POLL_SECONDS = 0.25;
const LAST_POLL_SECONDS = 15;

/** Gives a function that says how long to wait before looking again: longer and longer while `seen` stays the same. */
export function polling(longestSeconds = LAST_POLL_SECONDS): (seen: string) => number {
  let [last, seconds] = ["", 0];
  return (seen) => {
    seconds = seen === last ? Math.min(1.5 * seconds, longestSeconds, LAST_POLL_SECONDS) : FIRST_POLL_SECONDS;
    last = seen;
    return seconds;
  };
}
