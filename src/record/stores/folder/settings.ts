// Keeping git and formatters away from the records of a project.
import path from "path-browserify";
import { isOccupied, replaceFile } from "../../../system/durable.ts";
import { withLf } from "../../../system/text.ts";
import { Workspace } from "../../../system/workspace.ts";
import type { DiskFolder } from "../../codec/folder.ts";
import {
  FIRST_SETTINGS,
  GOAL_SETTINGS,
  isLitter,
  README_FILE,
  ROOT_SETTINGS,
  SETTINGS_NAMES,
  SNAPSHOTS,
} from "../../format/layout.ts";

const SETTINGS_BYTES = 4096;

/** Whether a root holds anything but goals, a page about them, and files of our own. */
function holdsSource(ws: Workspace, root: string): boolean {
  return root === ws.root || ws.disk.list(root).some(({ name, isDirectory }) =>
    isDirectory
      ? name[0] !== "." && !ws.disk.stat(`${root}/${name}/${SNAPSHOTS}`) && isOccupied(ws, `${root}/${name}`)
      : name[0] !== "." && ![README_FILE, "catalog.json", ...SETTINGS_NAMES].includes(name) && !isLitter(name)
  );
}

/**
 * Writes the settings that a root lacks. Where they would reach the user's own files, or the user has such a file
 * already, it gives the settings that each goal's folder needs instead.
 */
export function ensureRootSettings(ws: Workspace, root: string): Record<string, string> {
  const shared = holdsSource(ws, root);
  const perGoal: Record<string, string> = {};
  for (const name of SETTINGS_NAMES) {
    const file = `${root}/${name}`;
    const info = ws.disk.stat(file);
    const bytes = info?.isFile && ws.disk.read(file, SETTINGS_BYTES);
    const text = bytes ? new TextDecoder().decode(bytes) : "";
    const isOutdated = text === FIRST_SETTINGS[name];
    // An earlier release's `.gitattributes` also matched the user's source, so it is replaced even in a shared root.
    if (shared ? isOutdated && name === ".gitattributes" : isOutdated || !info) {
      replaceFile(ws, file, ROOT_SETTINGS[name]);
    } else if (withLf(text) !== ROOT_SETTINGS[name]) perGoal[name] = GOAL_SETTINGS[name];
  }
  return perGoal;
}

/** Guards a goal that was made without the settings, or has lost them. */
export function ensureGoalSettings({ ws, dir }: DiskFolder): void {
  const root = path.dirname(dir);
  const lacks = (name: string) => !ws.disk.stat(`${root}/${name}`) && !ws.disk.stat(`${dir}/${name}`);
  if (dir === ws.root || !SETTINGS_NAMES.some(lacks)) return;
  for (const [name, text] of Object.entries(ensureRootSettings(ws, root))) {
    if (!ws.disk.stat(`${dir}/${name}`)) replaceFile(ws, `${dir}/${name}`, text);
  }
}
