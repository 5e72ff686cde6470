// Which goal an agent's session works on, and how often the stop hook has held it.
import path from "path-browserify";
import { contract } from "../../gen/records/goal-session-binding.ts";
import { contract as stopCountContract } from "../../gen/records/stop-count.ts";
import type { GoalSessionBinding, StopCount } from "../../gen/types.ts";
import { Folder } from "../record/codec/folder.ts";
import { readDocument } from "../record/codec/load.ts";
import { type Context, goalAt, type GoalHandle } from "../record/context.ts";
import type { GoalRecord } from "../record/format/record.ts";
import { bindSession, boundPath } from "../record/format/session.ts";
import { Home } from "../record/home/home.ts";
import { ensureUserFolder } from "../record/home/user-files.ts";
import { replaceFile } from "../system/durable.ts";
import { GoalError } from "../system/errors.ts";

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
async function rebind(
  home: Home,
  session: Session,
  bind: (previous: GoalSessionBinding | undefined) => GoalSessionBinding,
): Promise<GoalSessionBinding> {
  const { ws } = home;
  const [{ encodeStored }, { withWriteLocks }] = await Promise.all([
    import("../system/formats/write-yaml.ts"),
    import("../system/locks.ts"),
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

// How often the stop hook has held each session.

const nameOf = (sessionId: string): string => `stops/${sessionId}.json`;

export function readStopCount(home: Home, sessionId: string): StopCount | undefined {
  return home.read(nameOf(sessionId), stopCountContract);
}

export function writeStopCount(home: Home, sessionId: string, count: StopCount): void {
  home.write(nameOf(sessionId), count);
}

function resetStopCount(home: Home, sessionId: string): void {
  // A sandbox cannot remove the home's count, but it can hide it behind one that is not valid.
  if (home.find(nameOf(sessionId)).length > 0) home.write(nameOf(sessionId), {});
}

// Which goal an agent's session works on.

export async function attachSession(
  goal: GoalHandle,
  session: Session,
  record?: GoalRecord,
): Promise<GoalSessionBinding> {
  const { ws, home, goals, id } = goal;
  const current = record ?? await goals.read(id);
  const binding = await rebind(
    home,
    session,
    (previous) =>
      bindSession({ id: session.sessionId, previous }, current, goals.address(id), ws.system.now()),
  );
  resetStopCount(home, session.sessionId);
  return binding;
}

/** The goal that a session is attached to. */
export function attachedGoal(
  context: Context,
  session: Session,
): { goal: GoalHandle; binding: GoalSessionBinding } {
  const hint = `Run \`goal attach GOAL --session-id ${session.sessionId}\``;
  const binding = readBinding(context.home, session);
  if (!binding) {
    throw new GoalError("not-found", `The session "${session.sessionId}" is not attached to a goal`, hint);
  }
  const goal = goalAt(context, boundPath(binding), context.ws.root);
  if (goal.id === binding.status.goalID) return { goal, binding };
  throw new GoalError(
    "invalid-record",
    `The session names "${binding.status.goalID}", but leads to "${goal.id}"`,
    hint,
  );
}
