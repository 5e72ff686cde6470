// Session bindings lie in the home, or in a folder that the caller names.
import path from "path-browserify";
import { contract } from "../../../gen/records/goal-session-binding.ts";
import type { GoalSessionBinding } from "../../../gen/types.ts";
import { GoalError } from "../../model/base/errors.ts";
import { ensureUserFolder, replaceFile } from "../../system/durable.ts";
import { readDocument } from "../codec/documents.ts";
import { Folder } from "../codec/folder.ts";
import { Home } from "./home.ts";

export interface Session {
  sessionId: string;
  sessionRoot?: string;
}

export function readBinding(home: Home, { sessionId, sessionRoot }: Session): GoalSessionBinding | undefined {
  const { ws } = home;
  const file = `${sessionId}.yaml`;
  const [found] = sessionRoot ? [`${ws.resolve(sessionRoot)}/${file}`] : home.find(`sessions/${file}`);
  const folder = found ? new Folder(ws, path.dirname(found)) : undefined;
  const info = folder?.probe(file);
  if (!folder || !info) return undefined;
  try {
    const binding = readDocument(folder, contract, file, info);
    if (binding.metadata.name !== sessionId) {
      throw folder.invalid(file, `metadata.name must be "${sessionId}"`);
    }
    if (binding.status.goalID === binding.spec.goalRef.name) return binding;
    throw folder.invalid(file, "status.goalID must equal spec.goalRef.name");
  } catch (error) {
    const { code, message } = ws.failure(error);
    throw new GoalError(code, message, "Delete the file, and attach the session again");
  }
}

/** The sessions in the home. */
export function sessionIDs(home: Home): string[] {
  return home.names("sessions").filter((name) => name.endsWith(".yaml")).map((name) =>
    name.slice(0, -".yaml".length)
  );
}

/** Replaces a binding with what `bind` makes of the present one. */
export async function rebind(
  home: Home,
  session: Session,
  bind: (previous: GoalSessionBinding | undefined) => GoalSessionBinding,
): Promise<GoalSessionBinding> {
  const { ws } = home;
  const [{ encodeStored }, { withWriteLocks }] = await Promise.all([
    import("../../formats/write-yaml.ts"),
    import("../../system/write-locks.ts"),
  ]);
  const name = `${session.sessionId}.yaml`;
  const folder = session.sessionRoot ? ws.resolve(session.sessionRoot) : home.ensure("sessions");
  if (session.sessionRoot) ensureUserFolder(ws, folder);
  return withWriteLocks(ws, [folder, `${folder}/${name}`], () => {
    const binding = bind(readBinding(home, session));
    const text = encodeStored(contract, binding, name);
    if (session.sessionRoot) replaceFile(ws, `${folder}/${name}`, text);
    else home.writeText(`sessions/${name}`, text);
    return binding;
  });
}
