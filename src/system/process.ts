// Running other people's commands: each in its own process group, which never outlives the call or this process.
import { sleep } from "./clock.ts";
import { runProgram } from "./programs.ts";

/**
 * Prints the processes whose environment holds the mark `$mark`. Each command gets one and its descendants inherit
 * it, so this finds those that left the group too. The brackets keep the search from finding itself.
 */
export const LISTINGS = {
  linux: `grep -ls "[G]OAL_PROCESS_$mark=" /proc/[0-9]*/environ | cut -d/ -f3`,
  // macOS hides the environment of its own programs, such as sh, so the members of `$group` count too. The watcher,
  // whose command line holds the brackets, does not.
  darwin: `ps -AEww -o pid= -o pgid= -o command= | awk -v group="$group" `
    + `"/[G]OAL_PROCESS_$mark=/ || (\\$2 == group && !index(\\$0, \\"[G]OAL_\\")) { print \\$1 }"`,
};
const LIST_MARKED = LISTINGS[Deno.build.os === "linux" ? "linux" : "darwin"];

/**
 * Our end of stdin is a lifeline. The command starts when a line arrives on it. If it closes because we died, a
 * watcher kills all that the command started. $1 is the command's real stdin, $2 says where stderr goes, and $3 is
 * the mark.
 */
const WRAPPER = `exec 3<&0 </dev/null
read -r _ <&3 || exit
( (trap '' HUP INT TERM; read -r _ <&3; mark=$3 group=$$; kill -s KILL $(${LIST_MARKED}) 0) >/dev/null 2>&1 & )
exec <"$1" 3<&-
[ "$2" = apart ] || exec 2>&1
export "GOAL_PROCESS_$3=1"
shift 3
exec "$@"`;

/** How long output gets to drain, and by default how long a command gets to clean up once it is told to stop. */
const GRACE_MS = 1000;
const POLL_SECONDS = 0.1;

export interface Invocation {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
  stdinFile?: string;
  /** How long it gets to clean up once it is told to stop. */
  graceMs?: number;
  /** Also kill detached descendants after a normal exit. Otherwise a daemon may keep running. */
  leavesNothing?: boolean;
  /** Gets each chunk of output, which is only valid during the call. */
  onOutput(chunk: Uint8Array): void;
  /** Keeps stderr apart from stdout. */
  onError?(chunk: Uint8Array): void;
  /** Learns the group's ID before the command starts. */
  onSpawn?(pid: number): void | Promise<void>;
}

export interface Exit {
  /** 128 plus the signal's number, if one ended the command. */
  code: number;
  timedOut: boolean;
  durationMs: number;
}

type Signal = "SIGTERM" | "SIGKILL";

/** A process that has already gone is no error. */
function signalProcess(pid: number, signal: Signal): void {
  try {
    Deno.kill(pid, signal);
  } catch { /* Gone. */ }
}

export function signalGroup(pid: number, signal: Signal): void {
  signalProcess(-pid, signal);
}

async function listMarked(group: number, mark: string): Promise<number[]> {
  const { stdout } = await runProgram(["/bin/sh", "-c", `group=${group} mark=${mark}; ${LIST_MARKED}`]);
  return stdout.split("\n").filter(Boolean).map(Number);
}

/** Asks a command and all that it started to end, waits until they have, and kills what is left after `graceMs`. */
async function endAll(group: number, mark: string, graceMs: number, hasExited: () => boolean): Promise<void> {
  const deadline = performance.now() + graceMs;
  // Signal each process once, and not the group too, as a second signal often means "skip the clean-up".
  let left = await listMarked(group, mark);
  for (const pid of left) signalProcess(pid, "SIGTERM");
  // `ps` may be missing or forbidden, as in a sandbox. Then the group is all that is known.
  if (left.length === 0) signalGroup(group, "SIGTERM");
  for (let wait = 0.002; (left.length > 0 || !hasExited()) && performance.now() < deadline; wait *= 2) {
    await sleep(Math.min(wait, POLL_SECONDS));
    left = await listMarked(group, mark);
  }
  signalGroup(group, "SIGKILL");
  for (const pid of left) signalProcess(pid, "SIGKILL");
}

/** Reads a stream into one reused buffer, so that memory stays flat. */
function drain(
  stream: ReadableStream<Uint8Array>,
  sink: (chunk: Uint8Array) => void,
): { ended: Promise<void>; cancel(): Promise<void> } {
  const reader = stream.getReader({ mode: "byob" });
  async function pump(): Promise<void> {
    for (let buffer = new ArrayBuffer(64 * 1024);;) {
      const { done, value } = await reader.read(new Uint8Array(buffer));
      if (done) return;
      sink(value);
      buffer = value.buffer;
    }
  }
  return { ended: pump(), cancel: () => reader.cancel().catch(() => {}) };
}

export async function runProcess(call: Invocation): Promise<Exit> {
  const mark = crypto.randomUUID().replaceAll("-", "");
  const child = new Deno.Command("/bin/sh", {
    args: [
      "-c",
      WRAPPER,
      "sh",
      call.stdinFile ?? "/dev/null",
      call.onError ? "apart" : "merged",
      mark,
      ...call.argv,
    ],
    cwd: call.cwd,
    env: call.env,
    detached: true,
    stdin: "piped",
    stdout: "piped",
    stderr: call.onError ? "piped" : "null",
  }).spawn();
  const lifeline = child.stdin.getWriter();
  const outputs = [
    drain(child.stdout, call.onOutput),
    ...call.onError ? [drain(child.stderr, call.onError)] : [],
  ];
  const timers: ReturnType<typeof setTimeout>[] = [];
  const after = (ms: number, action: () => void) => void timers.push(setTimeout(action, ms));
  let ending: Promise<void> | undefined;
  const stop = (): void =>
    void (ending ??= endAll(child.pid, mark, call.graceMs ?? GRACE_MS, () => hasExited));

  let [timedOut, hasExited] = [false, false];
  try {
    await call.onSpawn?.(child.pid);
    const started = performance.now();
    after(call.timeoutMs, () => (timedOut = true, stop()));
    call.signal.addEventListener("abort", stop);
    if (call.signal.aborted) stop();
    else await lifeline.write(Uint8Array.of(0x0a)).catch(() => {});
    const { code } = await child.status;
    hasExited = true;
    const exit = { code, timedOut, durationMs: Math.round(performance.now() - started) };
    // The shell may exit while its children are still cleaning up, so wait for them before the final kill.
    if (call.leavesNothing) stop();
    await ending;
    signalGroup(child.pid, "SIGKILL");
    // A process that left the group may hold the output open for ever.
    await Promise.race([
      Promise.all(outputs.map(({ ended }) => ended)),
      new Promise<void>((done) => after(GRACE_MS, done)),
    ]);
    return exit;
  } finally {
    call.signal.removeEventListener("abort", stop);
    timers.forEach((timer) => clearTimeout(timer));
    await Promise.all([lifeline.close().catch(() => {}), ...outputs.map(({ cancel }) => cancel())]);
  }
}

/** Keeps the last bytes of a stream. */
export class Tail {
  private buffer = new Uint8Array();
  private length = 0;
  total = 0;

  constructor(private readonly capacity: number) {}

  add(chunk: Uint8Array): void {
    // With room to spare, old bytes need moving only once for each `capacity` new ones. Many checks print nothing.
    if (this.total === 0 && chunk.length > 0) this.buffer = new Uint8Array(2 * this.capacity);
    this.total += chunk.length;
    const fresh = chunk.subarray(Math.max(0, chunk.length - this.capacity));
    if (this.length + fresh.length > this.buffer.length) {
      const kept = this.capacity - fresh.length;
      this.buffer.copyWithin(0, this.length - kept, this.length);
      this.length = kept;
    }
    this.buffer.set(fresh, this.length);
    this.length += fresh.length;
  }

  /** Invalid UTF-8 becomes U+FFFD. */
  text(): string {
    return new TextDecoder().decode(
      this.buffer.subarray(Math.max(0, this.length - this.capacity), this.length),
    );
  }
}
