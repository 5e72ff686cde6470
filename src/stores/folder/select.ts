// Naming a goal: by folder, by ID or prefix, by GOAL_ID, or by its being the only open one.
import { GoalError } from "../../model/base/errors.ts";
import { listSome } from "../../model/base/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import { candidateNames, catalogRoots, goalWords, isRecord } from "./roots.ts";
import { refuseBroken, scan, SUMMARIES } from "./scan.ts";

export interface GoalSelector {
  goal?: string;
  goalDir?: string;
  goalsRoot?: string;
}

function ambiguous(ws: Workspace, cause: string, ids: readonly string[]): GoalError {
  return new GoalError(
    "ambiguous-goal",
    `${cause}: ${listSome(ids)}`,
    `Name one, as in \`goal ${ws.commandName} ${ids[0]}\``,
  );
}

async function byName(
  ws: Workspace,
  roots: readonly string[],
  name: string,
  preferSource = false,
): Promise<string> {
  const recordsCalled = (id: string) =>
    roots.map((root) => `${root}/${id}`).filter((dir) => isRecord(ws, dir));
  const exact = !/^\.|\//.test(name) && recordsCalled(name).length > 0;
  const ids = exact ? [name] : [...new Set(roots.flatMap((root) => candidateNames(ws, root)))]
    .filter((id) => id.startsWith(name) && recordsCalled(id).length > 0).sort();
  if (ids.length > 1) throw ambiguous(ws, `"${name}" starts the IDs of several goals`, ids);
  if (ids.length === 0) {
    const hint = name.includes("/") ? `For a path, use --goal-dir ${name}` : "See the IDs with `goal list`";
    throw new GoalError("not-found", `No goal's ID is or starts with "${name}"`, hint);
  }
  const dirs = recordsCalled(ids[0]);
  if (dirs.length > 1) {
    refuseBroken(
      (await scan(ws, roots, SUMMARIES, ids)).broken.filter(({ code }) => code === "ambiguous-goal"),
    );
  }
  return dirs.at(preferSource ? -1 : 0)!;
}

async function theOnlyOne(
  ws: Workspace,
  roots: readonly string[],
  { preferBroken, preferSource }: Preference,
): Promise<string> {
  const found = await scan(ws, roots, SUMMARIES);
  // A broken record may be the open goal that the caller means, so it is a candidate.
  const broken = found.broken.map(({ goalID }) => goalID);
  const open = found.goals.filter((goal) => goal.outcome === "open").map((goal) => goal.id);
  const live = preferBroken && broken.length > 0 ? broken : [...open, ...broken];
  const ids = live.length > 0 ? live : found.goals.map((goal) => goal.id);
  if (ids.length === 1) return byName(ws, roots, ids[0], preferSource);
  if (ids.length === 0) {
    throw new GoalError("not-found", "There is no goal here", "Create one with `goal init --title TEXT`");
  }
  throw ambiguous(
    ws,
    live.length > 0 ? "Several goals are open" : "No goal is open, and several are closed",
    ids,
  );
}

interface Preference {
  /** When no goal is named, choose a broken one. */
  preferBroken?: boolean;
  /** Choose the workspace goal that a promoted copy hides. */
  preferSource?: boolean;
}

/** Gives the goal's folder. */
export async function selectGoal(
  ws: Workspace,
  selector: GoalSelector,
  preference: Preference = {},
): Promise<string> {
  const { goal, goalDir, goalsRoot } = selector;
  if (goalDir && (goal || goalsRoot)) {
    throw new GoalError(
      "usage",
      `--goal-dir cannot go with ${goal ? "a goal ID" : "--goals-root"}`,
      "Give only one",
    );
  }
  const name = goal ?? ws.system.env("GOAL_ID");
  // A run's goal need not be in a default place, so its agent is told the folder as well.
  const runsGoal = !goalsRoot && name && ws.parentGoalDir()?.endsWith(`/${name}`)
    ? ws.parentGoalDir()
    : undefined;
  const folder = goalDir ?? runsGoal;
  const dir = folder
    ? ws.resolve(folder)
    : name
    ? await byName(ws, catalogRoots(ws, goalsRoot), name, preference.preferSource)
    : await theOnlyOne(ws, catalogRoots(ws, goalsRoot), preference);
  ws.goalWords = () => goalWords(ws, dir);
  return dir;
}
