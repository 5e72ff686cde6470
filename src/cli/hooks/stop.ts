import type { HookReply, HookStopInput } from "../../../gen/types.ts";
import type { Workspace } from "../../system/workspace.ts";
import { type HookCall, onCall } from "./call.ts";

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

export default async function stop(
  input: HookStopInput,
  ws: Workspace,
  givenRoot?: string,
): Promise<HookReply> {
  const reason = await onCall(input, ws, givenRoot, reasonToGoOn);
  if (!reason) return {};
  return input.dialect === "cursor" ? { followup_message: reason } : { decision: "block", reason };
}
