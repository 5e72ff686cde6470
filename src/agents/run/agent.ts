// One call of an agent: its process, its log, what is shown of it, and how it ended.
import type { Spend } from "../../../gen/types.ts";
import { childEnv, type GoalHandle, keyOf } from "../../record/context.ts";
import { writeAll } from "../../system/disk.ts";
import { bestEffort } from "../../system/durable.ts";
import { withTemporaryFolder } from "../../system/files.ts";
import { LIMITS } from "../../system/limits.ts";
import { runProcess, Tail } from "../../system/process.ts";
import { plainText, redact } from "../../system/secrets/leaks.ts";
import { pathWithSelf } from "../../system/self.ts";
import type { Observer } from "../../system/system.ts";
import { clip, encode } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import { hostOf, Transcript } from "../hosts/events.ts";
import { type CallFailure, diagnoseCall } from "../hosts/failure.ts";
import { agentCommand, type Phase, type PresetSettings, withoutMentions } from "../hosts/presets.ts";

export interface AgentCall extends PresetSettings {
  agent: string;
  phase: Phase;
  /** What the call is, such as "Step 2 of 20". It also names the log. */
  title: string;
  prompt: string;
  timeoutSeconds: number;
  signal: AbortSignal;
  /** Where the person started the run, which is where the path of a log starts. */
  origin: Workspace;
  onSpawn(pid: number): void;
}

export interface AgentReply {
  answer: string;
  failure?: CallFailure;
  spent: Spend;
}

/** How long an agent gets to clean up once it is told to stop. */
const GRACE_MS = 5000;
/** How many characters of one call are shown to someone watching, and of one of its lines. */
const SHOWN = { call: 64 * 1024, line: 300 };
/** A host's event may quote a whole file. */
const LONGEST_LINE = 8 * 1024 * 1024;

/** Cuts a stream into lines. */
class Lines {
  private readonly decoder = new TextDecoder();
  private pending = "";

  constructor(private readonly onLine: (line: string) => void) {}

  add(chunk: Uint8Array): void {
    const [first, ...others] = this.decoder.decode(chunk, { stream: true }).split("\n");
    if (this.pending.length < LONGEST_LINE) this.pending += first;
    for (const next of others) {
      this.onLine(this.pending);
      this.pending = next;
    }
  }

  end(): void {
    if (this.pending) this.onLine(this.pending);
  }
}

/** Shows what an agent does, until there has been too much of it. */
class Echo {
  private room = SHOWN.call;

  constructor(
    private readonly observer: Observer,
    private readonly title: string,
    private readonly log: string,
  ) {}

  get isFull(): boolean {
    return this.room <= 0;
  }

  show(text: string): void {
    if (this.isFull) return;
    const lines = plainText(text.slice(0, this.room)).split("\n").map((line) => clip(line, SHOWN.line));
    this.room -= lines.join().length + 1;
    if (this.isFull) lines.push(`… the rest is in ${this.log}`);
    this.observer.say(lines.map((line) => `  │ ${line}`).join("\n"));
    if (lines[0]) this.observer.progress(`${this.title}: ${lines[0]}`);
  }
}

/** Runs an agent once, with the prompt on its stdin. */
export async function callAgent(goal: GoalHandle, call: AgentCall): Promise<AgentReply> {
  const { ws } = goal;
  const host = hostOf(call.agent);
  const log = new AgentLog(goal, call.title, withoutMentions(call.prompt, call.agent));
  const logName = call.origin.relative(log.file);
  const echo = new Echo(ws.system, call.title, logName);
  const stdout = new Tail(call.phase === "build" ? 0 : LIMITS.yamlBytes);
  const lastWords = new Tail(LIMITS.excerptBytes);
  const transcript = host && new Transcript(host);

  const [plainOut, plainError] = [1, 2].map(() => new Lines((line) => echo.show(line)));
  const events = new Lines((line) => {
    const shown = transcript?.add(line);
    if (!shown) return;
    echo.show(shown);
    lastWords.add(encode(`${shown}\n`));
  });
  function addPlain(lines: Lines, chunk: Uint8Array): void {
    lastWords.add(chunk);
    if (!echo.isFull) lines.add(chunk);
  }

  const exit = await withTemporaryFolder((folder) =>
    runProcess({
      argv: ["sh", "-c", agentCommand(call.agent, call)],
      cwd: ws.root,
      env: {
        ...childEnv(goal),
        PATH: pathWithSelf(`${folder}/bin`, ws.system.overrides?.PATH),
        GOAL_ID: goal.id,
        GOAL_PHASE: call.phase,
      },
      timeoutMs: call.timeoutSeconds * 1000,
      graceMs: GRACE_MS,
      leavesNothing: true,
      signal: call.signal,
      stdinFile: log.promptFile,
      onSpawn: call.onSpawn,
      onOutput(chunk) {
        log.add(chunk);
        stdout.add(chunk);
        if (host) events.add(chunk);
        else addPlain(plainOut, chunk);
      },
      onError(chunk) {
        log.add(chunk);
        // The hosts fill stderr with warnings. It matters only when they fail without an event to say why.
        if (host) lastWords.add(chunk);
        else addPlain(plainError, chunk);
      },
    })
  ).finally(() => log.close());
  for (const lines of [events, plainOut, plainError]) lines.end();

  const report = transcript?.report ?? {};
  const failure = diagnoseCall(
    {
      host,
      report: { ...report, error: report.error && await redact(report.error, ws.root) },
      exitCode: exit.code,
      timedOutAfter: exit.timedOut ? call.timeoutSeconds : undefined,
      lastWords: exit.code === 0 && report.tokens ? "" : await redact(lastWords.text(), ws.root),
    },
    Date.now(),
    new Intl.DateTimeFormat().resolvedOptions().timeZone,
  );
  return {
    answer: report.answer ?? stdout.text(),
    failure: failure && { ...failure, cause: `${failure.cause} (see ${logName})` },
    spent: { calls: 1, seconds: exit.durationMs / 1000, tokens: report.tokens, costUSD: report.costUSD },
  };
}

/** A log keeps this much of the start of an agent's output, and as much of its end. */
const KEPT_BYTES = 1024 * 1024;
const CALLS_KEPT = 50;
const OWN_FILE = /^\d{8}T\d+Z-[\w-]+\.(log|prompt\.md)$/;

/** Where in the home a goal's logs lie. */
export const logFolder = (goal: GoalHandle): string => `runs/${keyOf(goal)}`;

/** The prompt and the output of one agent call. */
class AgentLog {
  readonly file: string;
  readonly promptFile: string;
  private readonly ws: Workspace;
  private readonly handle: Deno.FsFile;
  private readonly end = new Tail(KEPT_BYTES);
  private written = 0;

  constructor(goal: GoalHandle, title: string, prompt: string) {
    const ws = this.ws = goal.ws;
    const folder = goal.home.ensure(logFolder(goal));
    const label = title.replace(/ of .*|,.*/, "").toLowerCase().replace(" ", "-");
    const older = ws.disk.list(folder).map(({ name }) => name).filter((name) => OWN_FILE.test(name)).sort();
    for (const name of older.slice(0, -2 * (CALLS_KEPT - 1))) ws.disk.remove(`${folder}/${name}`);
    const stem = `${folder}/${new Date().toISOString().replace(/[-:.]/g, "")}-${label}`;
    this.promptFile = `${stem}.prompt.md`;
    this.file = `${stem}.log`;
    ws.disk.create(this.promptFile, encode(prompt));
    // The log is not redacted, so only its owner may read it.
    this.handle = Deno.openSync(this.file, { write: true, createNew: true, mode: 0o600 });
  }

  add(chunk: Uint8Array): void {
    const start = chunk.subarray(0, KEPT_BYTES - this.written);
    this.written += start.length;
    if (start.length > 0) bestEffort(this.ws, () => writeAll(this.handle, start));
    this.end.add(chunk.subarray(start.length));
  }

  close(): void {
    const skipped = this.end.total - KEPT_BYTES;
    const rest = (skipped > 0 ? `\n[${skipped} bytes left out]\n` : "") + this.end.text();
    bestEffort(this.ws, () => writeAll(this.handle, encode(rest)));
    this.handle.close();
  }
}
