// Time: how it is written, and waiting for it to pass.

/** The form in which times are written: UTC, with trailing zeros dropped. */
export function formatTime(date: Date): string {
  return date.toISOString().replace(/\.?0*Z$/, "Z");
}

/** A key whose string order is the order of instants, to the nanosecond, whatever the time's offset. */
export function instantKey(time: string): string {
  const seconds = time.slice(0, 19);
  const offset = time.endsWith("Z") ? "Z" : time.slice(-6);
  const utc = offset === "Z" ? seconds : new Date(seconds + offset).toISOString().slice(0, 19);
  return utc + time.slice(20, -offset.length).padEnd(9, "0");
}

/** A time for people: to the minute, in UTC. */
export function shortTime(time: string): string {
  return instantKey(time).slice(0, 16).replace("T", " ");
}

const LONGEST_TIMER_MS = 60_000;

/** Waits, but no longer than until `signal` aborts. It goes by the clock, as timers stand still while a laptop sleeps. */
export async function sleep(seconds: number, signal?: AbortSignal): Promise<void> {
  const end = Date.now() + seconds * 1000;
  while (Date.now() < end && !signal?.aborted) {
    await new Promise<void>((done) => {
      const wake = () => (clearTimeout(timer), signal?.removeEventListener("abort", wake), done());
      const timer = setTimeout(wake, Math.min(end - Date.now(), LONGEST_TIMER_MS));
      signal?.addEventListener("abort", wake);
    });
  }
}

/** What a transition needs from outside, so that it stays pure. */
export interface Moment {
  now: string;
  /** The name for an attempt, should the transition open one. */
  newAttemptID: string;
}
