// A view is the project as a run in the lab sees it: all its files, with the writes going elsewhere. It is mounted
// over the project's own path where the system allows that, and is otherwise a copy.
import path from "path-browserify";
import { git, isGitTree } from "../../git/git.ts";
import { GoalError } from "../../system/errors.ts";
import { lstat, realPath } from "../../system/files.ts";
import { runProgram } from "../../system/programs.ts";
import { isWithin } from "../../system/workspace.ts";
import type { CheckSettings, CommandRun } from "../checks/command.ts";

/** Where a project lies on disk. */
export interface Footprint {
  root: string;
  /** The folders that a run must not change. None is inside another. */
  places: string[];
  /** Git's folder that all worktrees share. */
  common?: string;
  /** A folder for temporary files that is outside them all. */
  temporary: string;
  /** Variables that name places. */
  env: Record<string, string>;
}

export interface View {
  /** Where a command starts, and the program through which. */
  root: string;
  wrap: readonly string[];
  /** Undoes all that was written. */
  reset(): Promise<void>;
  /** Prepares files that are about to be put in the view's root. */
  adopt(folder: string): Promise<void>;
  /** `text` with the project's path turned into the view's. */
  relocate(text: string): string;
  settings(given: CheckSettings): CheckSettings;
  /** Whether the run needed what this kind of view cannot give. */
  hindered(run: CommandRun): boolean;
}

/** Cargo may build outside the project, and would then take a build of the lab's code for one of the project's. */
async function cargoTarget(root: string): Promise<string | undefined> {
  if (!lstat(`${root}/Cargo.toml`)) return undefined;
  const printed = await shell("cargo metadata --no-deps --offline --format-version 1", [], { root, wrap: [] })
    .catch(() => "{}");
  const target = realPath(JSON.parse(printed).target_directory ?? "");
  return target && !isWithin(root, target) ? target : undefined;
}

export async function footprintOf(root: string): Promise<Footprint> {
  const [top = root, common] = await isGitTree(root)
    ? (await git(root, ["rev-parse", "--show-toplevel", "--git-common-dir"])).split("\n", 2)
      .map((it) => Deno.realPathSync(path.resolve(root, it)))
    : [];
  const builds = await cargoTarget(root);
  const all = [...new Set([top, common, builds])].flatMap((it) => it || []);
  const places = all.filter((it) => !all.some((outer) => outer !== it && isWithin(outer, it)));
  const temporary = [Deno.env.get("TMPDIR") ?? "", "/tmp", "/var/tmp"].map(realPath)
    .find((it) => it && !places.some((place) => isWithin(place, it)));
  if (temporary) return { root, places, common, temporary, env: builds ? { CARGO_TARGET_DIR: builds } : {} };
  throw new GoalError("io-error", "Cannot find a temporary folder outside the project", "Set TMPDIR to one");
}

/** Runs a script of our own, in a view if one is given. Scripts can handle names that are not UTF-8, as Deno cannot. */
export async function shell(
  script: string,
  args: string[],
  view?: Pick<View, "root" | "wrap">,
): Promise<string> {
  const argv = [...view?.wrap ?? [], "/bin/sh", "-ec", script, "sh", ...args];
  const env = { LC_ALL: "C", GIT_CONFIG_PARAMETERS: "'core.hooksPath=/dev/null' 'core.fsmonitor=false'" };
  const { code, stdout, stderr } = await runProgram(argv, { cwd: view?.root, env });
  if (code === 0) return stdout;
  throw new GoalError(
    "io-error",
    `Cannot lay out the project's files: ${stderr.split("\n")[0]}`,
    "Check their permissions and the free space, or set TMPDIR",
  );
}
