// A fleet gives goals workplaces of their own, and lands their proven work on one target. This is what they share.
import pLimit, { type LimitFunction } from "p-limit";
import path from "path-browserify";
import type { Settings } from "../../../gen/types.ts";
import type { RemoteClaimant } from "../../backlog/remote-claims.ts";
import { commitOf, lines } from "../../git/commits.ts";
import { git, requireGit } from "../../git/git.ts";
import { OWNER_FILE } from "../../git/repository.ts";
import type { Context } from "../../record/context.ts";
import { readSettings } from "../../record/settings.ts";
import { sha256Hex } from "../../system/digest.ts";
import { GoalError } from "../../system/errors.ts";
import { lstat } from "../../system/files.ts";
import { stateFolder } from "../run/confirm.ts";
import type { RunOptions } from "../run/runner.ts";
import type { Supervisor } from "../run/supervisor.ts";
import { RunBacklog } from "./backlog.ts";
import { Board } from "./board.ts";
import { openTarget, type Target } from "./target.ts";

export interface Fleet {
  /** In the user's tree. */
  context: Context;
  /** The top of that tree, and its repository's folder. */
  top: string;
  common: string;
  options: RunOptions;
  settings: Settings;
  supervisor: Supervisor;
  target: Target;
  backlog: RunBacklog;
  claimant: RemoteClaimant;
  board: Board;
  /** Where the workplaces are. */
  folder: string;
  /** The files that each agent's repository starts with. */
  repository: Record<string, string>;
  hooksFolder: string;
  signs: boolean;
  /** Workplaces are made in turn, so that the first agent need not wait for the last one's files. */
  creating: LimitFunction;
  /** Goals land one at a time. */
  landing: LimitFunction;
  checks: SideBySide;
}

const CLAIM_SECONDS = 600;

/** Lets checks run side by side. They may share a port or a database, so one that fails beside another is tried alone. */
class SideBySide {
  private readonly running = new Set<{ ended: Promise<unknown>; wasAlone: boolean }>();
  private readonly door = pLimit(1);

  async run<T>(action: () => Promise<T>, failed: (result: T) => unknown): Promise<T> {
    const { running, door } = this;
    const mine = await door(() => {
      for (const other of running) other.wasAlone = false;
      const started = { ended: action(), wasAlone: running.size === 0 };
      running.add(started);
      return started;
    });
    const result = await mine.ended.finally(() => running.delete(mine));
    if (mine.wasAlone || !failed(result)) return result;
    return door(() => Promise.allSettled([...running].map(({ ended }) => ended)).then(action));
  }
}

/** The user's settings that would tie the agent's repository to theirs, or to their remotes. */
const NOT_SHARED =
  /^(core\.(bare|worktree|repositoryformatversion|hookspath|sparse|splitindex|fsmonitor|logall|sshcommand)|(extensions|remote|branch|submodule|include|includeif|http|credential|url|index|maintenance)\.|lfs\.storage)/;

/** The files that every agent's repository starts with, by name. */
async function repositoryFiles(top: string, common: string): Promise<Record<string, string>> {
  const [settings, tags, [format]] = await Promise.all([
    git(top, ["config", "-z", "--list", "--show-scope"]),
    git(top, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]),
    lines(top, ["rev-parse", "--show-object-format"]),
  ]);
  const quoted = (text: string) => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const shared = [...settings.matchAll(/(\w+)\0([^\0\n]+)(?:\n([^\0]*))?\0/g)]
    .filter(([, scope, key]) =>
      /^user\./.test(key) || (/^(local|worktree)$/.test(scope) && !NOT_SHARED.test(key))
    )
    .map(([, , key, value = "true"]) => {
      const [, section, inner, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/.exec(key)!;
      return `[${section}${inner ? ` ${quoted(inner)}` : ""}]\n${name} = ${quoted(value)}\n`;
    });
  const own = `[core]\nrepositoryformatversion = ${
    format === "sha1" ? 0 : `1\n[extensions]\nobjectformat = ${format}`
  }
[core]\nlogAllRefUpdates = true\n[commit]\ngpgSign = false\n[gc]\nauto = 0\n`;
  const copied = ["info/exclude", "info/attributes", "shallow"].filter((name) => lstat(`${common}/${name}`));
  return {
    ...Object.fromEntries(copied.map((name) => [name, Deno.readTextFileSync(`${common}/${name}`)])),
    "config": shared.join("") + own,
    "packed-refs": tags,
    "objects/info/alternates": `${common}/objects\n`,
    [OWNER_FILE]: `${common}\n`,
  };
}

export async function openFleet(context: Context, given: RunOptions, supervisor: Supervisor): Promise<Fleet> {
  const { ws, home } = context;
  if (!home.repository || !await commitOf(ws.root, "HEAD")) {
    throw new GoalError(
      "usage",
      `Goals cannot have workplaces here: there is ${
        home.repository ? "no commit yet" : "no git repository"
      }`,
      "Commit the project, or work in this folder with a plain `goal run`",
    );
  }
  const { top, common } = home.repository;
  const [settings, repository, [hooksFolder = `${common}/hooks`], [signs]] = await Promise.all([
    readSettings(ws),
    repositoryFiles(top, common),
    lines(top, ["config", "--type=path", "core.hooksPath"], undefined, { hooks: true }),
    lines(top, ["config", "--type=bool", "commit.gpgSign"]),
    requireGit(top),
  ]);
  const options = { ...given, setup: given.setup ?? settings.setup };
  const { into, remote, noLand, worker, claimSeconds = CLAIM_SECONDS } = options;
  const target = await openTarget(top, into, remote);
  const claimant = {
    by: worker ?? `goal run on ${Deno.hostname()}`,
    key: worker,
    seconds: claimSeconds,
    run: true,
  };
  const name = `${path.basename(common.replace(/\/\.git$/, ""))}-${sha256Hex(common).slice(0, 8)}`;
  return {
    ...{ context, top, common, options, settings, supervisor, target, claimant, repository, hooksFolder },
    // A workspace goal cannot land on a remote, where nothing would keep two clones' records in step.
    backlog: new RunBacklog(context, { target, claimant, withWorkspaceGoals: !target.remote || !!noLand }),
    // Outside the user's tree, where their tools would find the files, and outside `.git`, where agents may not write.
    folder: ws.real(`${stateFolder(ws).path}/worktrees/${name}`),
    signs: signs === "true",
    board: new Board(ws.system),
    creating: pLimit(1),
    landing: pLimit(noLand ? Infinity : 1),
    checks: new SideBySide(),
  };
}
