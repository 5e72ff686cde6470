// Ignored files do not land, so a proof must not rest on those that an agent has made or changed.
import type { Setback } from "../../../gen/types.ts";
import { judgeGoal } from "../../gate/gate.ts";
import { changedBetween } from "../../gate/lab/ignored.ts";
import { removeAll } from "../../system/files.ts";
import { listSome } from "../../system/text.ts";
import type { Checkout } from "./checkout.ts";
import { installDependencies } from "./dependencies.ts";
import { ignoredFiles } from "./staging.ts";

/**
 * Puts the ignored files back as the worktree got them, apart from dependencies and build outputs. If that changed
 * anything the goal is judged again, since a tree's fingerprint does not cover them.
 */
export async function resetLocalFiles({ fleet, worktree, goal }: Checkout): Promise<Setback | undefined> {
  const { paths: given, since } = worktree.given();
  const touched = (await ignoredFiles(worktree.path))
    .filter(({ kind }) => kind === "file" || kind === "repository").map(({ path }) => path)
    .filter((path) => !given.has(path) || changedBetween(`${worktree.path}/${path}`, since));
  if (touched.length === 0) return undefined;
  for (const path of touched) removeAll(`${worktree.path}/${path}`);
  if (touched.some((path) => given.has(path))) {
    await installDependencies(fleet, worktree.path, goal.ws.system);
  }

  const { timeout, checkShell } = fleet.options;
  const { refusal } = await judgeGoal(goal, await goal.goals.read(goal.id), { timeout, checkShell });
  return refusal && {
    message: `The work relies on files that git ignores, which cannot land: ${listSome(touched)}`,
    detail: `Your changes to them have been undone. Without them:\n\n${refusal.message}`,
  };
}
