// Where a session's files lie. Kept apart from reading them, which a hook seldom needs.
import type { Workspace } from "../../system/workspace.ts";

export interface Session {
  sessionId: string;
  sessionRoot?: string;
}

export function sessionFolder(ws: Workspace, { sessionRoot }: Session): string {
  return sessionRoot ? ws.resolve(sessionRoot) : ws.statePath("sessions");
}

export function bindingFile(ws: Workspace, session: Session): string {
  return `${sessionFolder(ws, session)}/${session.sessionId}.yaml`;
}
