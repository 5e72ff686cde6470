// What both hooks need first. Most calls end here, so it loads nothing that reads a record.
import { contract as attachInput } from "../../../gen/commands/attach.ts";
import { contract as eventContract } from "../../../gen/files/hook-event.ts";
import type { HookEvent, HookStopInput } from "../../../gen/types.ts";
import { type Context, contextOf, withContext } from "../../record/context.ts";
import { GoalError } from "../../system/errors.ts";
import { decodeJson } from "../../system/formats/validate.ts";
import { readInput } from "../../system/input.ts";
import { Workspace } from "../../system/workspace.ts";

export interface HookCall {
  event: HookEvent;
  sessionId: string;
  context: Context;
  attached: boolean;
}

/** An event quotes the agent's last message, however long. */
const EVENT_BYTES = 32 * 1024 * 1024;
const HINT = `A host sends its event on stdin, as in: echo '{"session_id": "desk"}' | goal hook stop`;

/** The host's own ID where that is a valid name, as a UUID is, and otherwise one made from it. */
async function sessionName(id: string): Promise<string> {
  if (attachInput.validate({ sessionId: id })) return id;
  const { sha256Hex } = await import("../../system/digest.ts");
  return sha256Hex(id).slice(0, 32);
}

/** Cursor runs Claude Code's hooks as well as its own, and would get each answer twice. */
function isEcho(ws: Workspace, event: HookEvent, { dialect }: HookStopInput): boolean {
  const ownHooks = `${ws.root}/.cursor/hooks.json`;
  return !!event.cursor_version && dialect !== "cursor" && !!ws.disk.stat(ownHooks)?.isFile
    && readInput(ws, ownHooks, EVENT_BYTES).includes("--dialect cursor");
}

/** Reads the host's event, and finds the session. Gives nothing if another hook will answer. */
export async function onCall<T>(
  input: HookStopInput,
  here: Workspace,
  givenRoot: string | undefined,
  answer: (call: HookCall) => Promise<T>,
): Promise<T | undefined> {
  const text = Deno.stdin.isTerminal() ? "{}" : readInput(here, "-", EVENT_BYTES);
  const event = decodeJson(text, "stdin", { contract: eventContract, problems: () => [], hint: HINT });
  const id = event.conversation_id ?? event.session_id;
  if (!id) throw new GoalError("invalid-input", "The event names no session", HINT);
  const sessionId = await sessionName(id);

  // The agent may have moved to another repository since it attached.
  const { system } = here;
  const places = [...new Set([event.cwd ?? system.cwd, system.env("CLAUDE_PROJECT_DIR") ?? system.cwd])]
    .map((folder) => new Workspace({ ...system, cwd: here.real(here.resolveFile(folder)) }, givenRoot));
  const isBound = (ws: Workspace) => contextOf(ws).home.find(`sessions/${sessionId}.yaml`).length > 0;
  const ws = places.find(isBound) ?? places[0];
  if (isEcho(ws, event, input)) return undefined;
  return withContext(ws, (context) => answer({ event, sessionId, context, attached: isBound(ws) }));
}
