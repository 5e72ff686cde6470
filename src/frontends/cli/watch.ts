import { GoalError } from "../../model/base/errors.ts";
import { Terminal } from "./terminal.ts";

/** Runs a command again and again until Ctrl-C, and shows its output whenever that has changed. */
export async function watch(
  terminal: Terminal,
  seconds: number,
  run: () => Promise<{ output?: unknown; failure?: GoalError }>,
  show: (output: unknown) => Promise<void>,
): Promise<GoalError | undefined> {
  const signal = terminal.interruption();
  const interrupted = new Promise((done) => signal.addEventListener("abort", done));
  let shown: string | undefined;
  while (!signal.aborted) {
    const { output, failure } = await run();
    // Once it has worked, a failure such as a checkout in progress is likely to pass.
    if (failure && shown === undefined) return failure;
    // In a pipe, output is not printed again just because an age in it has grown.
    const current = failure?.message
      ?? JSON.stringify(output, (key, value) => key === "seconds" && !Deno.stdout.isTerminal() ? 0 : value);
    if (current !== shown) {
      terminal.clearScreen();
      if (failure) terminal.warn(failure.message);
      else await show(output);
    }
    shown = current;
    await Promise.race([interrupted, new Promise((done) => setTimeout(done, seconds * 1000))]);
  }
}
