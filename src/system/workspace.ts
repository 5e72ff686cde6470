import path from "path-browserify";
import type { Disk } from "./disk.ts";
import { GoalError } from "./errors.ts";
import type { System } from "./system.ts";

/** The workspace's own private folder, for when git's cannot be used. It ignores itself in git. */
export const STATE_FOLDER = ".goal";

export function isWithin(folder: string, inner: string): boolean {
  return inner === folder || inner.startsWith(folder === "/" ? "/" : `${folder}/`);
}

export function nearest(start: string, isRoot: (folder: string) => unknown): string | undefined {
  for (let folder = start;; folder = path.dirname(folder)) {
    if (isRoot(folder)) return folder;
    if (folder === "/") return undefined;
  }
}

/** Whether a folder is the top of a git worktree. A sandbox may put an empty `.git` where there is no repository. */
export function hasRepository(
  folder: string,
  stat: (path: string) => { isDirectory: boolean } | undefined,
): boolean {
  const dotGit = stat(`${folder}/.git`);
  return !!dotGit && (!dotGit.isDirectory || !!stat(`${folder}/.git/HEAD`));
}

/** The folder that one command works in, and the rules for paths in it. */
export class Workspace {
  readonly disk: Disk;
  /** Absolute, with symlinks resolved, as is every path that `resolve` gives. */
  readonly root: string;
  /** Where relative paths start. */
  readonly base: string;

  constructor(readonly system: System, givenRoot = system.env("BUILD_WORKSPACE_DIRECTORY")) {
    const { disk, cwd } = system;
    this.disk = disk;
    if (givenRoot === undefined) {
      this.base = cwd;
      this.root =
        nearest(cwd, (folder) => folder === system.env("GOAL_WORKSPACE") || hasRepository(folder, disk.stat))
          ?? nearest(cwd, (folder) => disk.stat(`${folder}/${STATE_FOLDER}`)) ?? cwd;
      return;
    }
    this.root = this.base = this.real(path.resolve(cwd, givenRoot));
    if (!disk.stat(this.root)?.isDirectory) {
      throw new GoalError(
        "not-found",
        `The workspace root "${givenRoot}" is not a folder`,
        "Check --workspace-root",
      );
    }
  }

  /** Resolves the symlinks in as much of an absolute path as exists. */
  real(absolute: string): string {
    if (this.disk.stat(absolute)) return this.disk.realPath(absolute);
    return path.join(this.real(path.dirname(absolute)), path.basename(absolute));
  }

  /** Resolves a path that must stay inside the workspace. */
  resolve(given: string, from = this.base): string {
    const resolved = this.real(path.resolve(from, given));
    if (isWithin(this.root, resolved)) return resolved;
    throw new GoalError(
      "outside-workspace",
      `Cannot use "${given}": it leads outside the workspace`,
      "Give a path inside the workspace, or choose another with --workspace-root",
    );
  }

  /** A path inside the workspace, relative to its root, that still goes through any symlinks that it was given with. */
  spelled(given: string): string {
    const [resolved, literal] = [this.resolve(given), path.resolve(this.base, given)];
    return this.relative(isWithin(this.root, literal) ? literal : resolved);
  }

  /** Resolves an input or output file, which may lie anywhere unless the caller is confined. */
  resolveFile(given: string, from = this.base): string {
    if (given === "-") {
      throw new GoalError("invalid-input", `Cannot write to "-": it is not a regular file`, "Name a file");
    }
    return this.system.confined ? this.resolve(given, from) : path.resolve(from, given);
  }

  relative(absolute: string): string {
    if (absolute.startsWith(`${this.root}/`)) return absolute.slice(this.root.length + 1);
    return path.relative(this.root, absolute) || ".";
  }

  /** Turns a failed file operation into an expected failure that shows no path of this machine. Anything else is a bug. */
  failure(error: unknown): GoalError {
    if (error instanceof GoalError) return error;
    if (!(error instanceof Error) || !(/\(os error \d+\)/.test(error.message) || "code" in error)) {
      throw error;
    }
    const message = error.message.replace(/ \(os error \d+\)/, "").replace(
      /'(\/[^']*)'/g,
      (_, file: string) => `"${isWithin(this.root, file) ? this.relative(file) : path.basename(file)}"`,
    );
    return new GoalError(
      "io-error",
      message,
      "Check the path, its permissions and the free space, then try again",
    );
  }
}
