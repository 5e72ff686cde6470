import { formatTime, type Moment } from "./clock.ts";
import { type Disk, realDisk } from "./disk.ts";

/** How a front end hears from a command while it works. */
export interface Observer {
  /** Something that the caller should know, although the command goes on. */
  warn(message: string): void;
  /** What is happening now. It replaces the last such line, and matters only to someone watching. */
  progress(message: string, fractionDone?: number): void;
  /** A lasting line or more of narration, for a command that runs long. */
  say(text: string): void;
  /** Asks the person at the terminal a yes-or-no question. Gives nothing when nobody is there. */
  confirm(question: string): Promise<boolean | undefined>;
  /** Aborts when the caller wants the command to stop. Asking for it takes over Ctrl-C. */
  interruption(): AbortSignal;
}

/** Everything outside the program that it depends on. */
export interface System extends Observer {
  disk: Disk;
  cwd: string;
  env(name: string): string | undefined;
  now(): string;
  randomHex(digits: number): string;
  /** Set for callers outside the user's sandbox: input files must lie in the workspace, and stdin is not one. */
  confined?: boolean;
  /** Variables that checks and agents get in place of our own. */
  overrides?: Record<string, string>;
}

export function momentOf(system: System): Moment {
  return { now: system.now(), newAttemptID: `attempt-${system.randomHex(12)}` };
}

export function realSystem(observer: Observer): System {
  return {
    warn: observer.warn,
    say: observer.say,
    progress: observer.progress,
    confirm: observer.confirm,
    interruption: observer.interruption,
    disk: realDisk,
    cwd: Deno.cwd(),
    env: (name) => Deno.env.get(name) || undefined,
    now: () => formatTime(new Date()),
    randomHex: (digits) =>
      Array.from({ length: digits }, () => Math.floor(Math.random() * 16).toString(16)).join(""),
  };
}
