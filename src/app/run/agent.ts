import type { Job } from "../../../gen/types.ts";
import { runProcess, Tail } from "../../exec/process.ts";
import { plainText, redact } from "../../exec/redact.ts";
import { withSelfOnPath } from "../../exec/self.ts";
import { LIMITS } from "../../model/base/limits.ts";
import { clip, trim } from "../../model/base/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import { childEnv, keyOf, type OpenGoal } from "../context.ts";
import { AgentLog } from "./log.ts";

export interface AgentCall {
  command: string;
  kind: Job["kind"];
  /** Names the log. */
  label: string;
  prompt: string;
  timeoutSeconds: number;
  onSpawn(pid: number): void;
}

export interface AgentReply {
  stdout: string;
  failure?: { cause: string; retry: boolean };
}

/** How much of one call's output is shown to someone watching. */
const ECHOED_BYTES = 64 * 1024;

/** Shows output line by line, until there has been too much of it. */
function echo(ws: Workspace, logName: string): { add(chunk: Uint8Array): void; flush(): void } {
  const decoder = new TextDecoder();
  let pending = "";
  let budget = ECHOED_BYTES;
  const show = (text: string) => text && ws.system.say(plainText(text).replace(/^/gm, "  │ "));
  return {
    add(chunk: Uint8Array): void {
      if (budget < 0) return;
      const text = pending + decoder.decode(chunk.subarray(0, budget), { stream: true });
      budget -= chunk.length;
      const end = text.lastIndexOf("\n");
      pending = text.slice(end + 1);
      if (end >= 0) show(text.slice(0, end));
      if (budget < 0) pending = `… the rest is in ${logName}`;
    },
    flush: () => show(pending),
  };
}

/** Runs an agent once, with the prompt on its stdin. */
export async function callAgent(goal: OpenGoal, call: AgentCall): Promise<AgentReply> {
  const { ws } = goal;
  const log = new AgentLog(ws, goal.home.ensure(`runs/${keyOf(goal)}`), call.label, call.prompt);
  const logName = ws.relative(log.file);
  const shown = echo(ws, logName);
  const stdout = new Tail(call.kind === "plan" ? LIMITS.yamlBytes : 0);
  const lastWords = new Tail(LIMITS.excerptBytes);
  const observe = (chunk: Uint8Array) => [log, shown, lastWords].forEach((sink) => sink.add(chunk));
  const { code, timedOut } = await withSelfOnPath((PATH) =>
    runProcess({
      argv: ["sh", "-c", call.command],
      cwd: ws.root,
      env: { ...childEnv(goal), PATH, GOAL_ID: goal.id, GOAL_PHASE: call.kind },
      timeoutMs: call.timeoutSeconds * 1000,
      signal: ws.system.interruption(),
      stdinFile: log.promptFile,
      onOutput: (chunk) => (stdout.add(chunk), observe(chunk)),
      onError: observe,
      onSpawn: call.onSpawn,
    })
  ).finally(() => (log.close(), shown.flush()));
  if (code === 0 && !timedOut) return { stdout: stdout.text() };

  const missing = !timedOut && (code === 126 || code === 127);
  const how = timedOut
    ? `ran past ${call.timeoutSeconds} seconds`
    : missing
    ? "could not be started"
    : `exited with status ${code}`;
  const last = clip(trim(await redact(lastWords.text(), ws.root)).split("\n").at(-1)!, 200);
  return {
    stdout: "",
    failure: { cause: `The agent ${how}${last && `: ${last}`} (see ${logName})`, retry: !missing },
  };
}
