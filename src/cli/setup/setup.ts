import path from "path-browserify";
import { parseDocument } from "yaml";
import type { SetupHost, SetupInput, SetupResult } from "../../../gen/types.ts";
import { usualSuite } from "../../gate/terms/additions.ts";
import { readSettings, SETTINGS_FILE } from "../../record/settings.ts";
import { ensureFolder, replaceFile } from "../../system/durable.ts";
import { GoalError } from "../../system/errors.ts";
import { readInput } from "../../system/input.ts";
import { LIMITS } from "../../system/limits.ts";
import { launchLine, selfCommand } from "../../system/self.ts";
import { shellWord, sortedSet } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import { HOSTS, localFolder } from "./hosts.ts";
import { type FileEdit, Installer, parentsOf } from "./installer.ts";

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

export function setup(input: SetupInput, ws: Workspace): Promise<SetupResult> {
  return input.host ? setUpHost(input.host, input, ws) : writeSettings(input, ws);
}

/** Gives the project's settings their checks. Whatever else the file holds stays as it is. */
async function writeSettings({ dryRun, remove }: SetupInput, ws: Workspace): Promise<SetupResult> {
  if (remove) {
    throw new GoalError("usage", "--remove needs a host", `To drop the settings, delete ${SETTINGS_FILE}`);
  }
  const { checks } = await readSettings(ws);
  if (checks.length > 0) return { dryRun, changes: [], checks };
  const suite = await usualSuite(ws);
  if (!suite) {
    throw new GoalError(
      "not-found",
      "Cannot find the command that runs this project's tests",
      `Write it in ${SETTINGS_FILE}, as in \`checks: [make test]\``,
    );
  }
  const before = ws.disk.stat(`${ws.root}/${SETTINGS_FILE}`)
    && readInput(ws, SETTINGS_FILE, LIMITS.yamlBytes, ws.root);
  const document = parseDocument(
    before ?? "# The settings of `goal`. See `goal schema settings-file`.",
  );
  document.set("checks", [suite]);
  const after = before?.includes("\r\n") ? String(document).replaceAll("\n", "\r\n") : String(document);
  if (!dryRun) apply(ws, { path: SETTINGS_FILE, after });
  return {
    dryRun,
    changes: [{ path: SETTINGS_FILE, action: before === undefined ? "create" : "update" }],
    checks: [suite],
    next: dryRun
      ? undefined
      : `Check that command, and commit the file. Then set a goal with \`goal init --title TEXT\`.`,
  };
}

async function setUpHost(
  host: SetupHost,
  { dryRun, remove, from }: SetupInput,
  ws: Workspace,
): Promise<SetupResult> {
  const needsLauncher = host !== "github" && !isOnPath(ws);
  // Where the launcher is absent, as in a colleague's clone, these words still find `goal` on the PATH.
  const start = (root: string) => needsLauncher ? `PATH="${root}/${localFolder(host)}:$PATH" goal` : "goal";
  const files = host === "github"
    ? await (await import("./github.ts")).githubFiles(ws, from)
    : HOSTS[host](start);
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

// How a host starts goal. Settings get committed, so they hold no path of this machine.

/** A project's own `node_modules/.bin` does not count, as it is there only during an npm command. */
function isOnPath({ system }: Workspace): boolean {
  return (system.env("PATH") ?? "").split(":")
    .some((folder) =>
      !folder.endsWith("node_modules/.bin") && isProgram(path.resolve(system.cwd, folder, "goal"))
    );
}

function isProgram(file: string): boolean {
  try {
    const { isFile, mode } = Deno.statSync(file);
    return isFile && !!(mode! & 0o111);
  } catch {
    return false;
  }
}

/** A script that starts this very program, or, once that has moved, the next `goal` on the PATH. */
function launcherScript(): string {
  const words = selfCommand();
  const present = words.filter((word) => word.startsWith("/")).map((file) => `[ -e ${shellWord(file)} ]`);
  return [
    "#!/bin/sh",
    "# Written by `goal setup`. The host's settings put this folder first on the PATH.",
    `${present.join(" && ")} && ${launchLine(words)}`,
    `case $PATH in *:*) PATH=\${PATH#*:}; exec goal "$@" ;; esac`,
    "exit 127\n",
  ].join("\n");
}
