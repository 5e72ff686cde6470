// Turning the paths that a caller gives into stores.
import path from "path-browserify";
import type { Scope } from "../../gen/types.ts";
import { GoalError } from "../model/base/errors.ts";
import { PROJECT_ROOT, WORKSPACE_ROOT } from "../model/record/layout.ts";
import type { GoalRecord } from "../model/record/record.ts";
import { FolderStore } from "../stores/folder/store.ts";
import { isOccupied } from "../system/durable.ts";
import { requireFolder } from "../system/locks.ts";
import { isWithin } from "../system/workspace.ts";
import { type Context, defaultStore, type GoalHandle } from "./context.ts";

/** The scope of the goals in `root`, if it is one of the default places. */
function defaultScope({ ws, home }: Context, root: string): Scope | undefined {
  if (root === `${home.shared}/goals` || root === ws.real(path.join(ws.root, WORKSPACE_ROOT))) {
    return "workspace";
  }
  return root === ws.real(path.join(ws.root, PROJECT_ROOT)) ? "project" : undefined;
}

/** Like `ws.resolve`, except that a path may also lead to the workspace goals in the home. */
function resolve({ ws, home }: Context, given: string, from = ws.base): string {
  const absolute = ws.real(path.resolve(from, given));
  return home.shared && isWithin(`${home.shared}/goals`, absolute) ? absolute : ws.resolve(given, from);
}

/** The goal in a folder. */
export function goalAt(context: Context, given: string, from?: string): GoalHandle {
  const dir = resolve(context, given, from);
  const [root, id] = [path.dirname(dir), path.basename(dir)];
  const scope = defaultScope(context, root);
  const { home } = context;
  const goals = scope
    ? defaultStore(home, { id, scope })
    : new FolderStore(home, { project: root, workspace: false });
  return { ...context, goals, id };
}

/** A context limited to the goals in `goalsRoot`. Without one, the context is returned unchanged. */
export function limitedToRoot(context: Context, goalsRoot: string | undefined): Context {
  if (!goalsRoot) return context;
  const root = resolve(context, goalsRoot);
  const workspace = defaultScope(context, root) === "workspace";
  if (!workspace) requireFolder(context.ws, root);
  return {
    ...context,
    goals: new FolderStore(context.home, { project: workspace ? undefined : root, workspace }),
  };
}

/** Where new goals go. */
export interface Destination extends Context {
  /** For `goals.create`. */
  place: Scope;
  /** The root's path from the workspace. */
  root: string;
  ownerRoot: string;
}

export function destination(
  context: Context,
  given: { goalsRoot?: string; ownerRoot?: string; scope: Scope },
): Destination {
  const { ws, home } = context;
  const named = given.goalsRoot && resolve(context, given.goalsRoot);
  const scope = named ? defaultScope(context, named) : given.scope;
  const owner = given.ownerRoot
    ? ws.resolve(given.ownerRoot)
    : named && !scope && named !== ws.root
    ? path.dirname(named)
    : ws.root;
  return {
    ...context,
    goals: scope ? context.goals : new FolderStore(home, { project: named, workspace: false }),
    place: scope ?? "project",
    root: scope === "workspace" ? WORKSPACE_ROOT : ws.relative(named || path.join(ws.root, PROJECT_ROOT)),
    ownerRoot: ws.relative(owner),
  };
}

/** Refuses a copy whose target is, holds or lies in its source. Both paths start at the workspace. */
export function refuseOverlap(source: string, target: string): void {
  if (
    !isWithin(path.join("/", source), path.join("/", target))
    && !isWithin(path.join("/", target), path.join("/", source))
  ) return;
  throw new GoalError(
    "invalid-input",
    `The source ${source} and the target ${target} overlap`,
    "Choose another --destination-goals-root",
  );
}

export function isPresent({ ws, goals, id }: GoalHandle): boolean {
  return isOccupied(ws, goals.folder(id));
}

/** The goal already at the destination, if any, so that repeating `promote` or `migrate` can succeed. */
export async function existingAt(to: Destination, id: string): Promise<GoalRecord | undefined> {
  const goal = goalAt(to, path.join(to.root, id), to.ws.root);
  if (!isPresent(goal)) return undefined;
  // The process that created it may have died before syncing its folder, so that is done again.
  to.ws.disk.sync(path.dirname(goal.goals.folder(id)));
  return await goal.goals.read(id, { thorough: true });
}
