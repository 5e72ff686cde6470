// Where goals live. A catalog is a list of goals roots: one that the caller names, or the two default ones.
import path from "path-browserify";
import type { BrokenRecord, Scope } from "../../../gen/types.ts";
import { THE_GOAL } from "../../model/base/errors.ts";
import { shellWord } from "../../model/base/text.ts";
import { STATE_FOLDER } from "../../model/record/layout.ts";
import { requireFolder } from "../../system/locks.ts";
import type { Workspace } from "../../system/workspace.ts";
import { Folder } from "../codec/folder.ts";

const DEFAULT_ROOTS: Record<Scope, string> = { project: "goals", workspace: `${STATE_FOLDER}/goals` };

function defaultRoot(ws: Workspace, scope: Scope): string {
  return ws.resolve(DEFAULT_ROOTS[scope], ws.root);
}

/** The default roots that exist, the project's first. */
function defaultCatalog(ws: Workspace): string[] {
  return (["project", "workspace"] as const).map((scope) => defaultRoot(ws, scope))
    .filter((root) => ws.disk.stat(root)?.isDirectory);
}

function isDefaultRoot(ws: Workspace, root: string): boolean {
  return Object.values(DEFAULT_ROOTS).some((name) => root === ws.real(path.join(ws.root, name)));
}

export function catalogRoots(ws: Workspace, goalsRoot: string | undefined): string[] {
  if (!goalsRoot) return defaultCatalog(ws);
  const root = ws.resolve(goalsRoot);
  requireFolder(ws, root);
  return [root];
}

/** The folder in which catalog files are looked for. */
export function catalogHome(ws: Workspace, goalsRoot: string | undefined): string {
  return goalsRoot ? ws.resolve(goalsRoot) : defaultCatalog(ws)[0] ?? defaultRoot(ws, "workspace");
}

/** The roots in which the goals of `root` look for the goals that they name. */
export function catalogAround(ws: Workspace, root: string): string[] {
  return isDefaultRoot(ws, root) ? defaultCatalog(ws) : [root];
}

/** Where a new goal goes, and the owner that it gets. */
export function destination(
  ws: Workspace,
  given: { goalsRoot?: string; ownerRoot?: string; scope: Scope },
): { root: string; ownerRoot: string } {
  const root = given.goalsRoot ? ws.resolve(given.goalsRoot) : defaultRoot(ws, given.scope);
  const parent = root === ws.root || !given.goalsRoot ? ws.root : path.dirname(root);
  return { root, ownerRoot: ws.relative(given.ownerRoot ? ws.resolve(given.ownerRoot) : parent) };
}

export function isRecord(ws: Workspace, dir: string): boolean {
  return !!ws.disk.stat(dir)?.isDirectory && new Folder(ws, dir).isRecord();
}

/** The folders in a root that may be records, sorted. */
export function candidateNames(ws: Workspace, root: string): string[] {
  const names: string[] = [];
  for (const { name, isDirectory } of ws.disk.list(root)) {
    if (isDirectory && name[0] !== ".") names.push(name);
  }
  return names.sort();
}

/** The arguments that name a goal on the command line, from where the caller is. */
export function goalWords(ws: Workspace, dir: string): string {
  if (isDefaultRoot(ws, path.dirname(dir))) return shellWord(path.basename(dir));
  return `--goal-dir ${shellWord(path.relative(ws.base, dir) || ".")}`;
}

export function brokenRecord(ws: Workspace, dir: string, error: unknown): BrokenRecord {
  const { code, message, hint } = ws.failure(error);
  return {
    goalID: path.basename(dir),
    code,
    message,
    hint: hint.replaceAll(THE_GOAL, () => goalWords(ws, dir)),
  };
}
