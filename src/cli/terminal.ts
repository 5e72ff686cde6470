// Standard output, standard error and the keyboard.
import { writeAll } from "../system/disk.ts";
import { GoalError } from "../system/errors.ts";
import { Screen } from "../system/screen.ts";
import type { Observer } from "../system/system.ts";
import { encode, escapeUnicode, printable } from "../system/text.ts";

const REDRAW_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const BAR_CELLS = 10;
/** Control characters that `JSON.stringify` does not escape, but that a terminal would act on. */
const TERMINAL_CONTROLS = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** A reader that has gone away, as `head` does, is not an error. */
function write(stream: { writeSync(bytes: Uint8Array): number }, text: string): void {
  try {
    writeAll(stream, encode(text));
  } catch (error) {
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  }
}

function screenSize(): { columns: number; rows: number } {
  try {
    const { columns, rows } = Deno.consoleSize();
    return { columns: columns || 80, rows: rows || 24 };
  } catch {
    return { columns: 80, rows: 24 };
  }
}

const columns = (): number => Number(Deno.env.get("COLUMNS")) || screenSize().columns;

/** On a terminal, breaks prose between words. A command in backticks stays on one line, to be copied. */
function folded(text: string): string {
  if (!Deno.stderr.isTerminal()) return text;
  const width = columns();
  return text.replace(/^(?! *\|).+$/gm, (line) => {
    const lines = [""];
    for (const word of line.match(/ *(?:`[^`]*`|[^ ])+/g) ?? []) {
      const last = lines.length - 1;
      if (lines[last] && lines[last].length + word.length > width) lines.push(`  ${word.trimStart()}`);
      else lines[last] += word;
    }
    return lines.join("\n");
  });
}

export class Terminal implements Observer {
  /** With `--json`, stderr is kept for one JSON object, so narration is dropped and warnings wait. */
  json = false;
  private readonly heldWarnings: string[] = [];
  private status?: { message: string; fraction?: number; since: number; drawn: number };
  private ticker?: ReturnType<typeof setInterval>;
  private rowsDrawn = 0;
  private stop?: AbortController;

  print(text: string): void {
    this.clearProgress();
    write(Deno.stdout, text.endsWith("\n") ? text : `${text}\n`);
  }

  clearScreen(): void {
    if (Deno.stdout.isTerminal()) write(Deno.stdout, "\x1b[H\x1b[2J");
  }

  /** As Go writes it. On a terminal, the controls that JSON leaves raw are escaped too. */
  printJson(value: unknown): void {
    const raw = Deno.stdout.isTerminal() ? TERMINAL_CONTROLS : /[\u2028\u2029]/g;
    this.print(escapeUnicode(JSON.stringify(value, null, 2), raw));
  }

  async screen(): Promise<Screen> {
    return (await import("../system/screen.ts")).outputScreen(columns());
  }

  say = (text: string): void => {
    if (this.json) return;
    this.eraseLine();
    write(Deno.stderr, `${printable(text)}\n`);
  };

  warn = (message: string): void => {
    if (this.json) this.heldWarnings.push(message);
    this.say(folded(`goal: warning: ${message.replaceAll("\n", "\n  ")}`));
  };

  progress = (message: string, fraction?: number): void => {
    if (this.json || !Deno.stderr.isTerminal() || Deno.env.get("TERM") === "dumb") return;
    const now = performance.now();
    const since = this.status?.message.split("\n")[0] === message.split("\n")[0] ? this.status.since : now;
    this.status = { message, fraction, since, drawn: this.status?.drawn ?? 0 };
    this.ticker ??= setInterval(() => this.draw(), REDRAW_MS);
    // Synchronous work keeps the timer from firing, so the progress is drawn here too.
    if (now - Math.max(this.status.drawn, since) >= REDRAW_MS) this.draw();
  };

  confirm = async (question: string): Promise<boolean | undefined> => {
    if (!Deno.stdin.isTerminal() || !Deno.stderr.isTerminal() || this.json) return undefined;
    this.clearProgress();
    write(Deno.stderr, `${question} [y/N] `);
    const signal = this.interruption();
    const line = new Uint8Array(1024);
    const interrupted = new Promise<null>((done) => signal.addEventListener("abort", () => done(null)));
    const length = await Promise.race([Deno.stdin.read(line), interrupted]);
    return /^y(es)?$/i.test(new TextDecoder().decode(line.subarray(0, length ?? 0)).trim());
  };

  interruption = (): AbortSignal => {
    if (this.stop) return this.stop.signal;
    const stop = this.stop = new AbortController();
    // Listening for any signal makes the runtime forget that `nohup` ignores hang-ups. A child inherits that setting
    // until then, so one is asked first.
    const ignoresHangUp = !Deno.stderr.isTerminal()
      && new Deno.Command("/bin/sh", { args: ["-c", "kill -s HUP $$"] }).outputSync().success;
    // A second signal does not wait: children die with us, and every write is safe to cut short.
    const interrupt = () => stop.signal.aborted ? Deno.exit(1) : stop.abort();
    for (const signal of ["SIGINT", "SIGTERM"] as const) Deno.addSignalListener(signal, interrupt);
    Deno.addSignalListener("SIGHUP", ignoresHangUp ? () => {} : interrupt);
    return stop.signal;
  };

  /** Ends the output, and gives the exit status. */
  finish(failure?: GoalError): number {
    this.clearProgress();
    const warnings = this.heldWarnings.length > 0 ? this.heldWarnings : undefined;
    if (failure && this.json) {
      write(
        Deno.stderr,
        `${escapeUnicode(JSON.stringify({ ...failure.toJSON(), warnings }), TERMINAL_CONTROLS)}\n`,
      );
      return 1;
    }
    this.json = false;
    for (const warning of warnings ?? []) this.warn(warning);
    if (failure) {
      this.say(
        folded(
          `goal: ${failure.message.replaceAll("\n", "\n  ")}\nhint: ${failure.hint}\ncode: ${failure.code}`,
        ),
      );
    }
    return failure ? 1 : 0;
  }

  private draw(): void {
    if (!this.status) return;
    const now = this.status.drawn = performance.now();
    const { message, fraction, since } = this.status;
    const filled = Math.floor((fraction ?? 0) * BAR_CELLS);
    const bar = fraction === undefined ? "" : `${"█".repeat(filled).padEnd(BAR_CELLS, "░")} `;
    const spinner = SPINNER[Math.floor(now / REDRAW_MS) % SPINNER.length];
    const rows = message.split("\n").slice(0, Math.max(1, screenSize().rows - 1)).map(printable);
    const lead = `${spinner} ${bar}${Math.floor((now - since) / 1000)}s `;
    // With line wrapping off, the terminal cuts each row to its own width.
    write(Deno.stderr, `${this.erasure()}\x1b[?7l${lead}${rows.join("\n")}\x1b[?7h`);
    this.rowsDrawn = rows.length;
  }

  /** What takes the progress rows off the screen. */
  private erasure(): string {
    const rows = this.rowsDrawn;
    this.rowsDrawn = 0;
    return rows > 0 ? `\r\x1b[K${"\x1b[A\x1b[K".repeat(rows - 1)}` : "";
  }

  private eraseLine(): void {
    write(Deno.stderr, this.erasure());
  }

  private clearProgress(): void {
    this.eraseLine();
    // Even naming a timer function loads a module, which a quick command cannot afford.
    if (this.ticker) clearInterval(this.ticker);
    this.status = this.ticker = undefined;
  }
}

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
