// Running other people's commands: each in its own process group, which never outlives the call or this process.

/**
 * Our end of stdin is a lifeline. The command starts when a line arrives on it, and when it closes, because we
 * are done or dead, a watcher kills the whole group. $1 is the command's real stdin; $2 says where stderr goes.
 */
const WRAPPER = `exec 3<&0 </dev/null
read -r _ <&3 || exit
( (trap '' HUP INT TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec <"$1" 3<&-
[ "$2" = apart ] || exec 2>&1
shift 2
exec "$@"`;

/** How long a group gets to end by itself, and its output to drain. */
const GRACE_MS = 1000;

export interface Invocation {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
  stdinFile?: string;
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

/** Signals a process group. One that has already gone is no error. */
export function signalGroup(pid: number, signal: "SIGTERM" | "SIGKILL"): void {
  try {
    Deno.kill(-pid, signal);
  } catch { /* Gone. */ }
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
  const child = new Deno.Command("/bin/sh", {
    args: [
      "-c",
      WRAPPER,
      "sh",
      call.stdinFile ?? "/dev/null",
      call.onError ? "apart" : "merged",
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
  const stop = (): void => {
    signalGroup(child.pid, "SIGTERM");
    after(GRACE_MS, () => signalGroup(child.pid, "SIGKILL"));
  };

  let timedOut = false;
  try {
    await call.onSpawn?.(child.pid);
    const started = performance.now();
    after(call.timeoutMs, () => (timedOut = true, stop()));
    call.signal.addEventListener("abort", stop);
    if (call.signal.aborted) stop();
    else await lifeline.write(Uint8Array.of(0x0a)).catch(() => {});
    const { code } = await child.status;
    const exit = { code, timedOut, durationMs: Math.round(performance.now() - started) };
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
