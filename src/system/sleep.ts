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
