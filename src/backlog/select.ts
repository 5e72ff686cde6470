// Naming a goal: by folder, by ID or prefix, by GOAL_ID, or by its being the only one that can be meant.
import type { GoalSessionBinding } from "../../gen/types.ts";
import { type Context, goalAt, type GoalHandle, limitedToRoot, withGoalInHints } from "../record/context.ts";
import { WORKSPACE_ROOT } from "../record/format/layout.ts";
import { refuseBroken } from "../record/stores/store.ts";
import { bestEffort } from "../system/durable.ts";
import { GoalError, THE_COMMAND } from "../system/errors.ts";
import { listSome } from "../system/text.ts";

export interface GoalSelector {
  goal?: string;
  goalDir?: string;
  goalsRoot?: string;
}

/** A prefix of more goals than this is called ambiguous without reading them. */
const LONGEST_SUCCESSION = 100;

function ambiguous(cause: string, ids: readonly string[]): GoalError {
  return new GoalError(
    "ambiguous-goal",
    `${cause}: ${listSome(ids)}`,
    `Name one, as in \`goal ${THE_COMMAND} ${ids[0]}\``,
  );
}

function notFound({ goals }: Context, name: string, message: string, hint: string): GoalError {
  const [lost, another] = goals.lost().filter((id) => id.startsWith(name));
  const back = lost && (!another || lost === name)
    && `If git removed it, \`goal recover ${goals.words(lost)}\` brings it back`;
  return new GoalError("not-found", message, back ? `${hint}. ${back}` : hint);
}

/** A prefix of a goal and its successor means the successor. */
async function withoutReplaced({ goals }: Context, ids: string[]): Promise<string[]> {
  if (ids.length < 2 || ids.length > LONGEST_SUCCESSION) return ids;
  const found = await goals.list({ only: ids });
  const replaced = found.goals.filter(({ successor }) => successor && ids.includes(successor));
  return ids.filter((id) => !replaced.some((goal) => goal.id === id));
}

/** The ID that `name` is, or is the start of. */
export async function resolveID(context: Context, name: string): Promise<string> {
  const ids = context.goals.has(name) ? [name] : await withoutReplaced(context, context.goals.ids(name));
  if (ids.length === 1) return ids[0];
  if (ids.length > 1) throw ambiguous(`"${name}" starts the IDs of several goals`, ids);
  const hint = name.includes("/") ? `For a path, use --goal-dir ${name}` : "See the IDs with `goal list`";
  throw notFound(context, name, `No goal's ID is or starts with "${name}"`, hint);
}

/** Makes a new goal the one that this worktree means when none is named. It keeps nobody else from taking it. */
export function markCreatedHere({ ws, home, goals, id }: GoalHandle): void {
  // Outside git there is only one workspace, so nothing needs recording.
  if (home.shared) bestEffort(ws, () => home.writeText(`created/${home.worktree}/${goals.key(id)}`, ""));
}

/** Of `ids`, those that this worktree has claimed, or else the unclaimed ones that it created. */
async function ownGoals(context: Context, ids: readonly string[]): Promise<string[]> {
  const { home, goals } = context;
  const claims = await (await import("./claims.ts")).liveClaims(context);
  const claimed = ids.filter((id) => claims.get(id)?.worktree === home.worktree);
  const created = new Set(home.names(`created/${home.worktree}`));
  return claimed.length > 0 ? claimed : ids.filter((id) => created.has(goals.key(id)) && !claims.has(id));
}

async function theOnlyOne(context: Context): Promise<string> {
  const found = await context.goals.list();
  // A broken record may be the open goal that the caller means, so it is a candidate.
  const live = [
    ...found.goals.filter((goal) => goal.outcome === "open").map((goal) => goal.id),
    ...found.broken.map(({ goalID }) => goalID),
  ];
  const ids = live.length > 0 ? live : found.goals.map((goal) => goal.id);
  const own = live.length > 1 ? await ownGoals(context, live) : [];
  const [only, another] = own.length > 0 ? own : ids;
  if (only && !another) return only;
  if (!only) throw notFound(context, "", "There is no goal here", "Create one with `goal init --title TEXT`");
  throw ambiguous(
    live.length > 0 ? "Several goals are open" : "No goal is open, and several are closed",
    ids,
  );
}

/** The goal whose check or agent started this process, if it lies in this workspace. */
export function parentGoal(context: Context): GoalHandle | undefined {
  const { system, root } = context.ws;
  const dir = system.env("GOAL_DIR");
  return dir && system.env("GOAL_WORKSPACE") === root ? goalAt(context, dir) : undefined;
}

export async function selectGoal(
  context: Context,
  { goal, goalDir, goalsRoot }: GoalSelector,
): Promise<GoalHandle> {
  if (goalDir && (goal || goalsRoot)) {
    throw new GoalError(
      "usage",
      `--goal-dir cannot go with ${goal ? "a goal ID" : "--goals-root"}`,
      "Give only one",
    );
  }
  if (goalDir) return goalAt(context, goalDir);
  const name = goal ?? context.ws.system.env("GOAL_ID");
  // A run's goal may lie outside the default roots, so prefer the folder that GOAL_DIR names.
  const parent = name && !goalsRoot ? parentGoal(context) : undefined;
  if (parent && parent.id === name) return parent;

  const searched = limitedToRoot(context, goalsRoot);
  const id = name ? await resolveID(searched, name) : await theOnlyOne(searched);
  if (goalsRoot) return goalAt(context, searched.goals.folder(id));
  if (context.home.find(`goals/${id}`).length > 0 && !context.goals.address(id).startsWith(WORKSPACE_ROOT)) {
    refuseBroken(
      (await context.goals.list({ only: [id] })).broken.filter(({ code }) => code === "ambiguous-goal"),
    );
  }
  return { ...context, id };
}

/** Runs `action` on the goal that the caller means. */
export async function onGoal<T>(
  context: Context,
  selector: GoalSelector,
  action: (goal: GoalHandle) => T | Promise<T>,
): Promise<T> {
  return withGoalInHints(await selectGoal(context, selector), action);
}

type Subject = GoalSelector & { sessionId?: string; sessionRoot?: string };

/** Runs `action` on the goal that is named directly, or on the one that a session is attached to. */
export async function onSubject<T>(
  context: Context,
  input: Subject,
  action: (goal: GoalHandle, binding?: GoalSessionBinding) => Promise<T>,
): Promise<T> {
  const { sessionId, sessionRoot } = input;
  if (!sessionId && !sessionRoot) return onGoal(context, input, action);
  if (!sessionId) throw new GoalError("usage", "--session-root needs --session-id", "Add --session-id ID");
  if (input.goal || input.goalDir || input.goalsRoot) {
    throw new GoalError("usage", "A goal cannot be named both directly and by --session-id", "Give only one");
  }
  const { goal, binding } = (await import("./sessions.ts")).attachedGoal(context, { sessionId, sessionRoot });
  return withGoalInHints(goal, () => action(goal, binding));
}
