// What every use case works with, and how the paths that a caller gives become stores.
import path from "path-browserify";
import type { BrokenRecord, Scope } from "../../gen/types.ts";
import type { Moment } from "../system/clock.ts";
import { isOccupied } from "../system/durable.ts";
import { DAMAGE, GoalError, THE_GOAL } from "../system/errors.ts";
import { requireFolder } from "../system/locks.ts";
import { isWithin, Workspace } from "../system/workspace.ts";
import { PROJECT_ROOT, WORKSPACE_ROOT } from "./format/layout.ts";
import type { GoalRecord } from "./format/record.ts";
import { Home } from "./home/home.ts";
import { FolderStore, type Roots } from "./stores/folder/store.ts";
import type { GoalStore, UpdateOptions } from "./stores/store.ts";

export interface Context {
  ws: Workspace;
  home: Home;
  goals: GoalStore;
}

/** A context, together with the ID of one of its goals. */
export interface GoalHandle extends Context {
  id: string;
}

/** The project's goals and the workspace goals. */
function defaultStore(home: Home, pinned?: Roots["pinned"]): GoalStore {
  const { ws } = home;
  let project: string | undefined;
  return new FolderStore(home, {
    // Only a command that looks there should fail because `goals` leads out of the workspace.
    get project() {
      return project ??= ws.resolve(PROJECT_ROOT, ws.root);
    },
    workspace: true,
    pinned,
  });
}

export function contextOf(ws: Workspace): Context {
  const home = new Home(ws);
  return { ws, home, goals: defaultStore(home) };
}

/** Moves whatever a sandbox left in `.goal/` into the home, unless `fold` is false, and then runs `action`. */
export async function withContext<T>(
  ws: Workspace,
  action: (context: Context) => T | Promise<T>,
  { fold = true } = {},
): Promise<T> {
  const context = contextOf(ws);
  try {
    if (context.home.withLocalFolders().length > 0) {
      await (await import("./stores/folder/fold.ts")).bringHome(context.home, fold);
    }
    return await action(context);
  } finally {
    context.home.close();
  }
}

/** Runs `action` on a goal, and names the goal in the hint of any failure. */
export async function withGoalInHints<T>(
  goal: GoalHandle,
  action: (goal: GoalHandle) => T | Promise<T>,
): Promise<T> {
  try {
    return await action(goal);
  } catch (error) {
    throw error instanceof GoalError && error.hint.includes(THE_GOAL)
      ? error.naming(THE_GOAL, goalArguments(goal))
      : error;
  }
}

/** The arguments that name the goal on the command line. */
export function goalArguments({ goals, id }: GoalHandle): string {
  return goals.words(id);
}

/** A command about a goal of this backlog, such as `edit ID --clear-parent`, as it must be typed from here. */
export function commandLine({ goals }: Context, words: string): string {
  const [name, id, ...flags] = words.split(" ");
  return ["goal", name, goals.words(id), ...flags].join(" ");
}

/** The name under which the home keeps what is private about the goal. */
export function keyOf({ goals, id }: GoalHandle): string {
  return goals.key(id);
}

/** Applies a transition to the goal, stores the new record and returns it. */
export async function updateGoal(
  { goals, id }: GoalHandle,
  { expectedResourceVersion }: UpdateOptions,
  transition: (record: GoalRecord, moment: Moment) => GoalRecord,
): Promise<GoalRecord> {
  const changed = await goals.update(
    id,
    (record, moment) => ({ record: transition(record, moment), result: undefined }),
    {
      expectedResourceVersion,
    },
  );
  return changed.record;
}

/** Lets a `goal` that a check or an agent starts find this workspace and this goal. */
export function childEnv({ ws, goals, id }: GoalHandle): Record<string, string> {
  return {
    GOAL_SLOT: ws.system.env("GOAL_SLOT") ?? "0",
    ...ws.system.overrides,
    GOAL_WORKSPACE: ws.root,
    GOAL_DIR: goals.folder(id),
    ...ws.system.env("BUILD_WORKSPACE_DIRECTORY") && { BUILD_WORKSPACE_DIRECTORY: ws.root },
  };
}

// Turning the paths that a caller gives into stores.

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
  return await goal.goals.read(id, { fromFiles: true });
}

export function warnOfBroken({ ws }: Context, broken: readonly BrokenRecord[]): void {
  for (const { goalID, message, hint } of broken) ws.system.warn(`Skipped "${goalID}": ${message}\n${hint}`);
}

/** Reads a goal for a run or a hook, which has nobody to ask: a damaged one is recovered first. */
export async function readMending({ ws, goals, id }: GoalHandle): Promise<GoalRecord> {
  try {
    return await goals.read(id);
  } catch (error) {
    if (!(error instanceof GoalError) || !DAMAGE.includes(error.code)) throw error;
    const aside = (await goals.recover(id))?.asideFolder;
    ws.system.warn(
      `Recovered "${id}", which was damaged${aside ? `. What was set aside is in ${aside}` : ""}`,
    );
    return goals.read(id);
  }
}
