import path from "path-browserify";
import type { SetupInput, SetupResult } from "../../gen/types.ts";
import { sortedSet } from "../model/base/text.ts";
import { ensureFolder, replaceFile } from "../system/durable.ts";
import type { Workspace } from "../system/workspace.ts";
import { githubFiles } from "./github.ts";
import { HOSTS, localFolder } from "./hosts.ts";
import { type FileEdit, Installer, parentsOf } from "./installer.ts";
import { isOnPath, launcherScript } from "./launcher.ts";

function apply(ws: Workspace, { path: name, after, mode }: FileEdit): void {
  if (after === undefined) return ws.disk.remove(`${ws.root}/${name}`);
  const file = ws.resolve(name, ws.root);
  ensureFolder(ws, path.dirname(file));
  // Settings may hold keys, so a file stays as private as it was.
  replaceFile(ws, file, after, ws.disk.stat(file)?.mode ?? mode);
}

function removeIfEmpty(ws: Workspace, folder: string): void {
  if (ws.disk.stat(folder)?.isDirectory && ws.disk.list(folder).length === 0) ws.disk.remove(folder);
}

export default function setup({ host, dryRun, remove }: SetupInput, ws: Workspace): SetupResult {
  const needsLauncher = host !== "github" && !isOnPath(ws);
  // Where the launcher is absent, as in a colleague's clone, these words still find `goal` on the PATH.
  const start = (root: string) => needsLauncher ? `PATH="${root}/${localFolder(host)}:$PATH" goal` : "goal";
  const files = host === "github" ? githubFiles(ws) : HOSTS[host](start);
  const installer = new Installer(ws, host, files);
  const changes = remove
    ? installer.removal(Object.values(HOSTS).map((filesOf) => filesOf(start)))
    : installer.installation(needsLauncher ? launcherScript() : undefined);
  if (needsLauncher && !remove) {
    ws.system.warn(
      "`goal` is not on the PATH. The hooks and tools will work, but the agent needs it in its shell too",
    );
  }

  if (!dryRun) {
    for (const change of changes) apply(ws, change);
    const folders = remove ? sortedSet(changes.flatMap((change) => parentsOf(change.path))).reverse() : [];
    for (const folder of folders) if (installer.madeFolder(folder)) removeIfEmpty(ws, `${ws.root}/${folder}`);
  }
  return {
    host,
    dryRun,
    changes: changes.map(({ path, before, after }) => (
      { path, action: before === undefined ? "create" : after === undefined ? "delete" : "update" }
    )),
    next: changes.length > 0 && !remove && !dryRun ? files.next : undefined,
  };
}
