// Writing where the user says, which must not be inside a record.
import path from "path-browserify";
import { addMissingFolders, ensureFolder, replaceFile } from "../../system/durable.ts";
import { GoalError } from "../../system/errors.ts";
import { isWithin, type Workspace } from "../../system/workspace.ts";
import { SNAPSHOTS } from "../format/layout.ts";

/** Refuses to write inside a goal's folder, where an unknown file would break the record or block its promotion. */
function refuseInsideRecord(ws: Workspace, place: string, folder: string): void {
  for (let outer = folder; outer !== ws.root && isWithin(ws.root, outer); outer = path.dirname(outer)) {
    if (!ws.disk.stat(`${outer}/${SNAPSHOTS}/1.yaml`)) continue;
    throw new GoalError(
      "invalid-input",
      `Cannot write to "${ws.relative(place)}": it is inside a goal's record`,
      `Choose a place outside ${ws.relative(outer)}`,
    );
  }
}

/** Creates a folder in the workspace that the user chose, durably. */
export function ensureUserFolder(ws: Workspace, folder: string): void {
  refuseInsideRecord(ws, folder, folder);
  ensureFolder(ws, folder);
}

/** Writes a file that the user named, such as a report. One that is already there keeps its permissions. */
export function writeOutput(ws: Workspace, file: string, text: string): void {
  const target = ws.real(file);
  const present = ws.disk.stat(target);
  // A rename would put the file in the place of a device or a pipe.
  if (present && !present.isFile) {
    throw new GoalError(
      "invalid-input",
      `Cannot write ${path.basename(file)}: it is not a regular file`,
      "Name a file, not a folder, pipe or device",
    );
  }
  refuseInsideRecord(ws, target, path.dirname(target));
  addMissingFolders(ws, path.dirname(target));
  replaceFile(ws, target, text, present && present.mode! & 0o777);
}
