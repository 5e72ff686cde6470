// `goal recover`: settle any pending write, then mend the record from the safety copies and from git.
import path from "path-browserify";
import type { Recovery } from "../../../../gen/types.ts";
import { git, gitList } from "../../../git/git.ts";
import { digest } from "../../../system/digest.ts";
import {
  addMissingFolders,
  filesBelow,
  readFiles,
  removeTree,
  replaceFile,
} from "../../../system/durable.ts";
import { GoalError, RECOVER_HINT } from "../../../system/errors.ts";
import { momentOf } from "../../../system/system.ts";
import { isWithin } from "../../../system/workspace.ts";
import { encodeWhole, evidenceFolders } from "../../codec/encode.ts";
import { type DiskFolder, Folder } from "../../codec/folder.ts";
import { loadIfWhole, type WholeRecord } from "../../codec/load.ts";
import { rebuild } from "../../codec/rebuild.ts";
import type { EvidenceFile } from "../../format/evidence.ts";
import {
  ATTEMPTS,
  GOAL_FILE,
  INTENT_FILE,
  isLitter,
  README_FILE,
  RECORD_FILE,
  RECORD_PARTS,
  sizeLimit,
  SNAPSHOTS,
  STAGE,
  WITNESS_FILE,
} from "../../format/layout.ts";
import { API_VERSION, goalID, type GoalRecord, isSameGoal } from "../../format/record.ts";
import { Home } from "../../home/home.ts";
import { adoptNotes, missingNotes } from "../../transitions/salvage.ts";
import { openRevision } from "../revision/store.ts";
import { copiesOf, keepCopy, setAside } from "./copies.ts";
import { hasCurrentReadme, settlePending, syncFolders, writeReadme } from "./publication.ts";
import { ensureGoalSettings, type NewGoal } from "./writes.ts";

// Making a folder hold a given record, whatever it holds now. It is not atomic, but repeating it completes it.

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

interface Known extends WholeRecord {
  /** Whether this safety copy was written from this worktree. */
  own: boolean;
}

async function committedVersion({ ws, dir, name }: DiskFolder): Promise<WholeRecord | undefined> {
  try {
    return await (await openRevision(ws, "HEAD", ws.relative(path.dirname(dir)), name)).readWhole(name);
  } catch (error) {
    // There may be no repository, no commit, or no whole goal in it.
    if (error instanceof GoalError) return undefined;
    throw error;
  }
}

/** The text files of a record that are in its folder now. */
function remains({ ws, dir }: DiskFolder): Map<string, string> {
  const fits = (name: string) =>
    RECORD_FILE.test(name) && ws.disk.stat(`${dir}/${name}`)!.size <= sizeLimit(name);
  const files = readFiles(ws, dir, filesBelow(ws, dir).filter(fits));
  return new Map(
    [...files].map(([name, bytes]) => [name, new TextDecoder().decode(bytes).replaceAll("\0", "")]),
  );
}

/** The notes that were acknowledged here and that git does not hold, on any branch or in a stash. */
async function unsavedNotes(
  home: Home,
  record: GoalRecord,
  known: readonly Known[],
): Promise<EvidenceFile[]> {
  const own = known.filter((it) => it.own && isSameGoal(it.record.goal, record.goal));
  const notes = missingNotes(record, own.flatMap(({ files }) => [...files]));
  if (notes.length === 0 || !home.repository) return notes;
  const { root } = home.ws;
  // Each note has a unique name, so git's log of that path tells whether any commit or stash holds the note.
  const saved = await git(root, [
    "log",
    "--all",
    "--format=",
    "--name-only",
    "--diff-filter=A",
    "--",
    ...notes.map(({ name }) => `:(glob)**/${goalID(record)}/${ATTEMPTS}/*/evidence/${name}`),
  ]);
  return notes.filter(({ name }) => !saved.includes(name));
}

/** In the middle of a merge, git holds both sides, and mending one of them would lose the other. */
async function refuseUnmerged(home: Home, folder: DiskFolder): Promise<void> {
  const { ws, dir } = folder;
  if (!home.repository || !isWithin(ws.root, dir) || isWithin(home.shared!, dir)) return;
  const unmerged = await gitList(
    ws.root,
    ["--literal-pathspecs", "ls-files", "-z", "--unmerged", "--", dir],
    { allow: [128] },
  );
  if (unmerged.length === 0) return;
  throw new GoalError(
    "merge-conflict",
    `${folder.label("")}: git has left it in conflict`,
    "Run `goal merge`",
  );
}

/** The caller holds the goal's write lock. */
export async function recover(home: Home, key: string, folder: DiskFolder): Promise<Recovery | undefined> {
  const { ws, dir, name: goalID } = folder;
  await refuseUnmerged(home, folder);
  const copies = copiesOf(home, key, folder);
  let settled: Recovery | undefined;
  try {
    settled = ws.disk.stat(dir) && settlePending(folder);
  } catch (error) {
    // With no copy to go back to, only a person can say which side of an unfinished write is right.
    const isInstalled = error instanceof GoalError && error.hint.startsWith(RECOVER_HINT)
      && !error.message.includes(INTENT_FILE);
    if (ws.failure(error).code === "io-error" || (copies.length === 0 && !isInstalled)) throw error;
  }

  const known = copies.flatMap(({ folder: copy, own }) => {
    const whole = loadIfWhole(copy);
    return whole ? [{ ...whole, own }] : [];
  });
  const intact = ws.disk.stat(dir) && loadIfWhole(new Folder(ws, dir));
  const found = intact || !ws.disk.stat(dir) ? new Map<string, string>() : remains(folder);
  const committed = intact ? undefined : await committedVersion(folder);
  const versions = [
    ...known.filter((it) => it.own),
    ...committed ? [committed] : [],
    ...known.filter((it) => !it.own),
  ];
  const spares = [...copies.map((copy) => remains(copy.folder)), committed?.files ?? new Map()];
  // A file of the user's own may happen to be called goal.yaml, and must not be replaced.
  const isOurs = [...found].some(([name, text]) => name.includes("/") || text.includes(API_VERSION));
  if (!intact && !isOurs && versions.length === 0) {
    throw new GoalError(
      "not-found",
      `${folder.label("")}: there is no goal, and no copy of one`,
      "See `goal list`",
    );
  }

  const moment = momentOf(ws.system);
  const { record: rebuilt, gone } = intact
    ? { record: intact.record, gone: [] }
    : rebuild({ id: goalID, found, versions, spares }, moment);
  const unsaved = await unsavedNotes(home, rebuilt, known);
  const record = adoptNotes(
    rebuilt,
    missingNotes(rebuilt, [...found, ...unsaved.map(({ name, text }) => [name, text] as const)]),
    moment,
  );
  if (record === intact?.record) {
    if (settled) keepCopy(home, key, folder, intact);
    // Rewrite a differing README only if we have a safety copy. Otherwise another program wrote it.
    if (settled || copies.length === 0 || hasCurrentReadme(folder, record)) return settled;
    writeReadme(folder, record);
    return {
      goalID,
      operationID: "",
      discarded: false,
      resourceVersion: record.goal.metadata.resourceVersion,
      restored: [README_FILE],
    };
  }

  const done = replace(home, key, folder, record, intact ? [intact] : versions);
  if (record.goal.spec.scope === "project") ensureGoalSettings(folder);
  const { resourceVersion } = record.goal.metadata;
  return { operationID: "", discarded: false, ...settled, goalID, resourceVersion, ...done, gone };
}
