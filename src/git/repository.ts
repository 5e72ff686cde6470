// Where git keeps its own files. They are found by reading, since starting git would double a short command's time.
import path from "path-browserify";
import { hasRepository, nearest, type Workspace } from "../system/workspace.ts";

export interface Repository {
  /** The folder that all worktrees share. */
  common: string;
  /** The folder of this worktree alone. */
  own: string;
  /** The top of this worktree. */
  top: string;
  /** Tells this worktree from the others. */
  worktree: string;
  /** A fleet's workplace. It shares the home of the user's repository, which `common` names, and nothing else. */
  isWorkplace?: true;
}

export const MAIN_WORKTREE = "main";
/** In a workplace's own repository: the file that names the user's, and the ref of the commit that the work is based on. */
export const OWNER_FILE = "goal-owner";
export const BASE_REF = "refs/goal/base";
const POINTER_BYTES = 8192;

/** Follows a file that holds one path, as a linked worktree's `.git` does. */
function follow(ws: Workspace, file: string): string | undefined {
  const bytes = ws.disk.stat(file)?.isFile && ws.disk.read(file, POINTER_BYTES);
  const target = bytes && new TextDecoder().decode(bytes).replace(/^gitdir: /, "").trimEnd();
  return target ? ws.real(path.resolve(path.dirname(file), target)) : undefined;
}

export function findRepository(ws: Workspace): Repository | undefined {
  const top = nearest(ws.root, (folder) => hasRepository(folder, ws.disk.stat));
  if (!top) return undefined;
  const dotGit = path.join(top, ".git");
  const own = ws.disk.stat(dotGit)?.isDirectory ? dotGit : follow(ws, dotGit) ?? ws.real(dotGit);
  if (!ws.disk.stat(`${own}/HEAD`)) return undefined;
  const owner = follow(ws, `${own}/${OWNER_FILE}`);
  if (owner) {
    return { common: owner, own, top, worktree: `workplace-${path.basename(top)}`, isWorkplace: true };
  }
  const common = follow(ws, `${own}/commondir`);
  return {
    common: common ?? own,
    own,
    top,
    worktree: common ? `linked-${path.basename(own)}` : MAIN_WORKTREE,
  };
}

/** The tops of the repository's other worktrees. */
export function otherWorktrees(ws: Workspace, { common, top }: Repository): string[] {
  const linked = ws.disk.stat(`${common}/worktrees`) ? ws.disk.list(`${common}/worktrees`) : [];
  return [common, ...linked.map(({ name }) => follow(ws, `${common}/worktrees/${name}/gitdir`))]
    .flatMap((dotGit) => dotGit?.endsWith("/.git") ? [path.dirname(dotGit)] : [])
    .filter((other) => other !== top);
}

/** Whether a run with worktrees may have left a branch here. Asking git would cost more than the rest of a status. */
export function hasGoalBranches(ws: Workspace, repository: Repository | undefined): boolean {
  if (!repository) return false;
  const inside = (name: string) => `${repository.common}/${name}`;
  if (ws.disk.stat(inside("refs/heads/goal")) || ws.disk.stat(inside("reftable"))) return true;
  const packed = ws.disk.stat(inside("packed-refs")) && ws.disk.read(inside("packed-refs"), Infinity);
  return !!packed && new TextDecoder().decode(packed).includes(" refs/heads/goal/");
}
