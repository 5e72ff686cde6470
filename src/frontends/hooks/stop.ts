import type { HookReply, HookStopInput } from "../../../gen/types.ts";
import type { Workspace } from "../../system/workspace.ts";
import { readCall } from "./call.ts";

export default async function stop(
  input: HookStopInput,
  ws: Workspace,
  givenRoot?: string,
): Promise<HookReply> {
  const call = await readCall(input, ws, givenRoot);
  // Inside `goal run`, stopping is how an agent hands its step back.
  if (!call?.attached || ws.system.env("GOAL_PHASE")) return {};
  // An agent that may not edit, or that was interrupted, cannot be asked for more work.
  const { permission_mode, status = "completed" } = call.event;
  if (permission_mode === "plan" || status !== "completed") return {};

  const { objection } = await import("./attached.ts");
  const reason = await objection(call);
  if (!reason) return {};
  return input.dialect === "cursor" ? { followup_message: reason } : { decision: "block", reason };
}
