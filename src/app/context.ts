// What every use case works with.
import { GoalError, THE_GOAL } from "../model/base/errors.ts";
import { PROJECT_ROOT } from "../model/record/layout.ts";
import type { GoalRecord, Moment } from "../model/record/record.ts";
import { FolderStore, type Roots } from "../stores/folder/store.ts";
import { Home } from "../stores/home/home.ts";
import type { GoalStore, UpdateOptions } from "../stores/store.ts";
import { Workspace } from "../system/workspace.ts";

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
export function defaultStore(home: Home, pinned?: Roots["pinned"]): GoalStore {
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
      await (await import("../stores/folder/fold.ts")).bringHome(context.home, fold);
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
    ...ws.system.overrides,
    GOAL_WORKSPACE: ws.root,
    GOAL_DIR: goals.folder(id),
    ...ws.system.env("BUILD_WORKSPACE_DIRECTORY") && { BUILD_WORKSPACE_DIRECTORY: ws.root },
  };
}
