import type { HookReply, HookSessionStartInput } from "../../../gen/types.ts";
import { catalogRoots } from "../../stores/folder/roots.ts";
import { scan, SUMMARIES } from "../../stores/folder/scan.ts";
import type { Workspace } from "../../system/workspace.ts";
import { invitation } from "../../views/invitation.ts";
import { type HookCall, readCall } from "./call.ts";

async function contextFor(call: HookCall): Promise<string | undefined> {
  const { ws, event, sessionId, attached } = call;
  if (ws.system.env("GOAL_PHASE")) {
    // The prompt of `goal run` holds the brief, until the host compacts it.
    return event.source === "compact" ? (await import("./attached.ts")).runBrief(ws) : undefined;
  }
  const brief = attached && await (await import("./attached.ts")).sessionBrief(call);
  return brief || invitation(await scan(ws, catalogRoots(ws, undefined), SUMMARIES), sessionId);
}

export default async function sessionStart(
  input: HookSessionStartInput,
  ws: Workspace,
  givenRoot?: string,
): Promise<HookReply> {
  const call = await readCall(input, ws, givenRoot);
  const context = call && await contextFor(call);
  if (!context) return {};
  return input.dialect === "cursor"
    ? { additional_context: context }
    : { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: context } };
}
