// Making a folder hold a given record, whatever it holds now. It is not atomic, but repeating it completes it.
import path from "path-browserify";
import { digest } from "../../../system/digest.ts";
import {
  addMissingFolders,
  filesBelow,
  readFiles,
  removeTree,
  replaceFile,
} from "../../../system/durable.ts";
import { encodeWhole, evidenceFolders } from "../../codec/encode.ts";
import type { DiskFolder } from "../../codec/folder.ts";
import type { WholeRecord } from "../../codec/load.ts";
import {
  ATTEMPTS,
  GOAL_FILE,
  isLitter,
  RECORD_PARTS,
  SNAPSHOTS,
  STAGE,
  WITNESS_FILE,
} from "../../format/layout.ts";
import type { GoalRecord } from "../../format/record.ts";
import { Home } from "../../home/home.ts";
import { keepCopy, setAside } from "./copies.ts";
import type { NewGoal } from "./create.ts";
import { syncFolders, writeReadme } from "./publication.ts";

export interface Overwritten {
  /** The files that were written. */
  restored: string[];
  /** The files whose earlier content is now in `asideFolder`. */
  setAside: string[];
  asideFolder?: string;
}

/** Whether an entry belongs to the record or would break loading it. Other top-level files are the user's. */
function isInTheWay(folder: DiskFolder, name: string): boolean {
  const [top] = name.split("/");
  if (!folder.ws.disk.stat(folder.absolute(name))!.isFile) return true;
  return [...RECORD_PARTS, WITNESS_FILE, STAGE].includes(top) && !isLitter(path.basename(name));
}

function overwrite(home: Home, key: string, folder: DiskFolder, { record, files }: NewGoal): Overwritten {
  const { ws, dir } = folder;
  const found = filesBelow(ws, dir).filter((name) => isInTheWay(folder, name));
  const present = readFiles(ws, dir, found);
  const isRight = (name: string) =>
    present.has(name) && files.has(name) && digest(present.get(name)!) === digest(files.get(name)!);
  const wrong = found.filter((name) => !isRight(name)).sort();
  const kept = new Map([...present].filter(([name]) => !isRight(name)));
  const asideFolder = kept.size > 0 ? setAside(home, key, kept) : undefined;

  // A symlink or a pipe has no content to keep, and must not be written through.
  for (const name of wrong) {
    if (!present.has(name) || name === ATTEMPTS || name === SNAPSHOTS) ws.disk.remove(folder.absolute(name));
  }
  const restored = [...files.keys()].filter((name) => !isRight(name));
  // `goal.yaml` says which version the folder is, so it comes last.
  for (const name of restored.toSorted((a, b) => Number(a === GOAL_FILE) - Number(b === GOAL_FILE))) {
    const file = folder.absolute(name);
    // It also covers what an earlier try restored and did not sync.
    if (name === GOAL_FILE) syncFolders(folder, [...files.keys()]);
    if (ws.disk.stat(file)?.isDirectory) removeTree(ws, file);
    addMissingFolders(ws, path.dirname(file));
    replaceFile(ws, file, files.get(name)!);
  }
  for (const name of [ATTEMPTS, ...evidenceFolders(files.keys())]) {
    addMissingFolders(ws, folder.absolute(name));
  }
  const strays = wrong.filter((name) => !files.has(name) && ws.disk.stat(folder.absolute(name))?.isFile);
  for (const name of strays) ws.disk.remove(folder.absolute(name));
  syncFolders(folder, strays);
  removeTree(ws, folder.absolute(STAGE));
  writeReadme(folder, record);
  keepCopy(home, key, folder, { files });
  return { restored: restored.sort(), setAside: [...kept.keys()].sort(), asideFolder };
}

export function replace(
  home: Home,
  key: string,
  folder: DiskFolder,
  record: GoalRecord,
  sources: readonly WholeRecord[],
): Overwritten {
  const files = encodeWhole(record, sources);
  addMissingFolders(folder.ws, folder.dir);
  // An earlier try may have made the goal's folder or its root, and died before syncing the name.
  for (const name of [folder.dir, path.dirname(folder.dir)]) folder.ws.disk.sync(path.dirname(name));
  return overwrite(home, key, folder, { record, files });
}
