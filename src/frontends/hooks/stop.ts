import type { HookReply, HookStopInput } from "../../../gen/types.ts";
import type { Workspace } from "../../system/workspace.ts";
import { type HookCall, onCall } from "./call.ts";

async function reasonToGoOn({ context, event, sessionId, attached }: HookCall): Promise<string | undefined> {
  // Inside `goal run`, stopping is how an agent hands its step back.
  if (!attached || context.ws.system.env("GOAL_PHASE")) return undefined;
  // An agent that may not edit, or that was interrupted, cannot be asked for more work.
  const { permission_mode, status = "completed" } = event;
  if (permission_mode === "plan" || status !== "completed") return undefined;
  return (await import("../../app/hooks.ts")).objection(context, sessionId);
}

export default async function stop(
  input: HookStopInput,
  ws: Workspace,
  givenRoot?: string,
): Promise<HookReply> {
  const reason = await onCall(input, ws, givenRoot, reasonToGoOn);
  if (!reason) return {};
  return input.dialect === "cursor" ? { followup_message: reason } : { decision: "block", reason };
}
