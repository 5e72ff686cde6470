// What all the goals of one fleet share.
import path from "path-browserify";
import type { RemoteClaimant } from "../../backlog/remote-claims.ts";
import { Remote } from "../../backlog/remote.ts";
import { commitOf } from "../../git/commits.ts";
import type { Context } from "../../record/context.ts";
import { type Queue, queue } from "../../system/clock.ts";
import { sha256Hex } from "../../system/digest.ts";
import { GoalError } from "../../system/errors.ts";
import { stateFolder } from "../run/confirm.ts";
import type { RunOptions } from "../run/runner.ts";
import type { Supervisor } from "../run/supervisor.ts";
import { TargetBacklog } from "./backlog.ts";
import { Board } from "./board.ts";
import { localTarget, remoteTarget, type Target, withoutLanding } from "./target.ts";
import { GoalWorktree } from "./worktree.ts";

export interface Fleet {
  /** In the user's tree. */
  context: Context;
  options: RunOptions;
  supervisor: Supervisor;
  target: Target;
  backlog: TargetBacklog;
  claimant: RemoteClaimant;
  board: Board;
  /** Goals land one at a time. */
  landing: Queue;
  /** Where the worktrees are. */
  folder: string;
  worktreeOf(goalID: string): GoalWorktree;
}

const CLAIM_SECONDS = 600;

/** Outside the user's tree, where their tools would find the files, and outside `.git`, where agents may not write. */
function worktreesFolder({ ws, home }: Context): string {
  const { common } = home.repository!;
  const name = `${path.basename(common.replace(/\/\.git$/, ""))}-${sha256Hex(common).slice(0, 8)}`;
  return ws.real(`${stateFolder(ws).path}/worktrees/${name}`);
}

export async function openFleet(
  context: Context,
  options: RunOptions,
  supervisor: Supervisor,
): Promise<Fleet> {
  const { ws, home } = context;
  if (!home.repository || !await commitOf(ws.root, "HEAD")) {
    throw new GoalError(
      "usage",
      `Goals cannot have worktrees here: there is ${home.repository ? "no commit yet" : "no git repository"}`,
      "Commit the project, or work in this folder with a plain `goal run`",
    );
  }
  const { into, remote, noLand, worker, claimSeconds = CLAIM_SECONDS } = options;
  const { top } = home.repository;
  const branch = remote === undefined
    ? await localTarget(top, into)
    : remoteTarget(await Remote.open(top, remote, into));
  const target = noLand ? withoutLanding(branch) : branch;
  const folder = worktreesFolder(context);
  const claimant = {
    by: worker ?? `goal run on ${Deno.hostname()}`,
    key: worker,
    seconds: claimSeconds,
    run: true,
  };
  return {
    context,
    options,
    supervisor,
    target,
    backlog: new TargetBacklog(context, target, claimant),
    claimant,
    folder,
    board: new Board(ws.system),
    landing: noLand ? (action) => action() : queue(),
    worktreeOf: (goalID) => new GoalWorktree(top, folder, goalID),
  };
}
