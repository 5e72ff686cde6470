import { Tail } from "../../exec/process.ts";
import { encode } from "../../model/base/text.ts";
import { writeAll } from "../../system/disk.ts";
import { bestEffort } from "../../system/durable.ts";
import type { Workspace } from "../../system/workspace.ts";
import { type GoalHandle, keyOf } from "../context.ts";

/** A log keeps this much of the start of an agent's output, and as much of its end. */
const KEPT_BYTES = 1024 * 1024;
const CALLS_KEPT = 50;
const OWN_FILE = /^\d{8}T\d+Z-[\w-]+\.(log|prompt\.md)$/;

/** Where in the home a goal's logs lie. */
export const logFolder = (goal: GoalHandle): string => `runs/${keyOf(goal)}`;

/** The prompt and the output of one agent call. */
export class AgentLog {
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
