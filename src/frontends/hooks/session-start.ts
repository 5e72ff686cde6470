import type { HookReply, HookSessionStartInput } from "../../../gen/types.ts";
import { readStandings } from "../../app/reading/standings.ts";
import type { Workspace } from "../../system/workspace.ts";
import { invitation } from "../../views/invitation.ts";
import { type HookCall, onCall } from "./call.ts";

async function introduction({ context, event, sessionId, attached }: HookCall): Promise<string | undefined> {
  const hooks = () => import("../../app/claiming/hooks.ts");
  if (context.ws.system.env("GOAL_PHASE")) {
    // The prompt of `goal run` holds the brief, until the host compacts it.
    return event.source === "compact" ? (await hooks()).runBrief(context) : undefined;
  }
  const brief = attached && await (await hooks()).sessionBrief(context, sessionId);
  if (brief) return brief;
  const found = await readStandings(context);
  return invitation(found, found.standings, sessionId);
}

export default async function sessionStart(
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
