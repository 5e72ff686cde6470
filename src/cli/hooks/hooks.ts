// The two hooks. Most calls are for a session with no goal, so whatever reads a record is loaded on demand.
import { contract as attachInput } from "../../../gen/commands/attach.ts";
import { contract as eventContract } from "../../../gen/files/hook-event.ts";
import type {
  BrokenRecord,
  HookEvent,
  HookReply,
  HookSessionStartInput,
  HookStopInput,
} from "../../../gen/types.ts";
import type { Standings } from "../../backlog/states/state.ts";
import { type Context, contextOf, withContext } from "../../record/context.ts";
import type { GoalSummary } from "../../record/format/summary.ts";
import { GoalError } from "../../system/errors.ts";
import { inline } from "../../system/formats/markdown.ts";
import { decodeJson } from "../../system/formats/validate.ts";
import { readInput } from "../../system/input.ts";
import { plural } from "../../system/text.ts";
import { Workspace } from "../../system/workspace.ts";

interface HookCall {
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
async function onCall<T>(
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

const ENDED = /^(completed|failed|killed|stopped|cancell?ed)$/;

async function reasonToGoOn({ context, event, sessionId, attached }: HookCall): Promise<string | undefined> {
  // Inside `goal run`, stopping is how an agent hands its step back.
  if (!attached || context.ws.system.env("GOAL_PHASE")) return undefined;
  // An agent that may not edit, or that was interrupted, cannot be asked for more work.
  const { permission_mode, status = "completed", background_tasks = [] } = event;
  if (permission_mode === "plan" || status !== "completed") return undefined;
  // A session that waits for a task has not given up, and will stop again once the task has woken it.
  if (background_tasks.some((task) => !ENDED.test(task.status ?? ""))) return undefined;
  return (await import("./work.ts")).objection(context, sessionId);
}

export async function stop(
  input: HookStopInput,
  ws: Workspace,
  givenRoot?: string,
): Promise<HookReply> {
  const reason = await onCall(input, ws, givenRoot, reasonToGoOn);
  if (!reason) return {};
  return input.dialect === "cursor" ? { followup_message: reason } : { decision: "block", reason };
}

async function introduction({ context, event, sessionId, attached }: HookCall): Promise<string | undefined> {
  const hooks = () => import("./work.ts");
  if (context.ws.system.env("GOAL_PHASE")) {
    // The prompt of `goal run` holds the brief, until the host compacts it.
    return event.source === "compact" ? (await hooks()).runBrief(context) : undefined;
  }
  const brief = attached && await (await hooks()).sessionBrief(context, sessionId);
  if (brief) return brief;
  const found = await (await import("../../backlog/standings.ts")).readStandings(context);
  return invitation(found, found.standings, sessionId);
}

export async function sessionStart(
  input: HookSessionStartInput,
  ws: Workspace,
  givenRoot?: string,
): Promise<HookReply> {
  const context = await onCall(input, ws, givenRoot, introduction);
  if (!context) return {};
  return input.dialect === "cursor"
    ? { additional_context: context }
    : { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: context } };
}

// What a session with no goal is told as it starts. Only here does an agent learn its session's ID.

const GOALS_SHOWN = 10;
const TITLE_LIMIT = 80;

function invitation(
  { goals, broken }: { goals: readonly GoalSummary[]; broken: readonly BrokenRecord[] },
  standings: Standings,
  sessionId: string,
): string {
  const start = `\`goal start GOAL --session-id ${sessionId}\``;
  const open = goals.filter(({ outcome }) => outcome === "open");
  const shown = [...new Set([...standings.ready().slice(0, GOALS_SHOWN), ...open.slice(0, 2 * GOALS_SHOWN)])]
    .slice(0, GOALS_SHOWN);
  return [
    open.length > 0
      ? `Open goals in this workspace. Only if you are asked to work on one, or create one, run ${start}.`
      : `No goal is open in this workspace. If you create one with \`goal init\`, run ${start}.`,
    ...shown.map((goal) =>
      `- \`${goal.id}\` (${standings.of(goal).state}): ${inline(goal.title, TITLE_LIMIT)}`
    ),
    open.length > GOALS_SHOWN && `- …and ${open.length - GOALS_SHOWN} more: \`goal list --outcome open\``,
    broken.length > 0
    && `${plural(broken.length, "record")} could not be read: \`goal status\` says what to do.`,
  ].filter(Boolean).join("\n");
}
