import path from "path-browserify";
import { contract as intentContract } from "../../../../gen/records/goal-publication.ts";
import type { GoalPublication, PublishedFile } from "../../../../gen/types.ts";
import { digest } from "../../../system/digest.ts";
import {
  addMissingFolders,
  bestEffort,
  createTree,
  removeTree,
  replaceFile,
} from "../../../system/durable.ts";
import { GoalError, THE_GOAL } from "../../../system/errors.ts";
import { encodeStored } from "../../../system/formats/write-yaml.ts";
import { afterImages, evidenceFolders } from "../../codec/encode.ts";
import type { DiskFolder } from "../../codec/folder.ts";
import { incomplete } from "../../codec/load.ts";
import { renderReadme } from "../../codec/readme.ts";
import { INTENT_FILE, README_FILE, sizeLimit, STAGE } from "../../format/layout.ts";
import { API_VERSION, goalID, type GoalRecord, newMetadata } from "../../format/record.ts";

/** How far a publication has come with one path. */
export interface PathProgress {
  path: string;
  state: "untouched" | "touched" | "conflict";
  /** The staged files that have yet to be renamed into place, in order. */
  remaining: PublishedFile[];
}

/** Compares each path of an intent with what is on disk now. `digestOf` gives nothing for a missing file. */
function publicationProgress(
  intent: GoalPublication,
  digestOf: (path: string) => string | undefined,
): PathProgress[] {
  return [...Map.groupBy(intent.spec.files, (file) => file.path)].map(([path, images]) => {
    const present = digestOf(path);
    // If the file on disk already has a staged version's digest, that version needs no installing.
    const reached = images.findLastIndex((image) => image.afterDigest === present);
    const state = present === images[0].beforeDigest ? "untouched" : reached < 0 ? "conflict" : "touched";
    return { path, state, remaining: images.slice(reached + 1) };
  });
}

// The one path by which an existing record changes: stage the new files, record the intent, then install.
// Once the intent is durable, `install` can be repeated from any point, which is all that recovery does.

function digestOf(folder: DiskFolder, file: string, limit = sizeLimit(file)): string | undefined {
  const info = folder.probe(file);
  return info && digest(folder.bytes(file, info, limit));
}

export function stagedPath({ spec }: GoalPublication, name: string): string {
  return `${STAGE}/${spec.operationID}/${name}`;
}

export interface Inspection {
  paths: PathProgress[];
  /** The files that have yet to be installed, but whose staged copies are missing or wrong. */
  unstaged: PublishedFile[];
}

export function inspect(folder: DiskFolder, intent: GoalPublication): Inspection {
  const paths = publicationProgress(intent, (file) => digestOf(folder, file));
  const unstaged = paths.flatMap(({ remaining }) => remaining).filter((image) =>
    digestOf(folder, stagedPath(intent, image.stagedRelative), sizeLimit(image.path)) !== image.afterDigest
  );
  return { paths, unstaged };
}

/** Syncs every folder on the way to `files`, the goal's own included. */
export function syncFolders(folder: DiskFolder, files: readonly string[]): void {
  const folders = new Set<string>();
  for (const file of files) {
    for (let parent = path.dirname(file); parent !== "."; parent = path.dirname(parent)) folders.add(parent);
  }
  folder.ws.disk.sync(...[...folders, ""].map((parent) => folder.absolute(parent)));
}

/** Moves the remaining images into place, durably, and lists what the publication has installed. */
export function install(
  folder: DiskFolder,
  intent: GoalPublication,
  paths: readonly PathProgress[],
): string[] {
  const { ws } = folder;
  const move = (from: string, to: string) => {
    addMissingFolders(ws, path.dirname(folder.absolute(to)));
    ws.disk.rename(folder.absolute(stagedPath(intent, from)), folder.absolute(to));
  };
  const movedWhole: string[] = [];
  const installed: string[] = [];
  for (const { path: file, remaining } of paths) {
    // A new attempt's folder is moved into place with one rename.
    const attempt = /^attempts\/[^/]+/.exec(file)?.[0];
    if (attempt && !ws.disk.stat(folder.absolute(attempt))) {
      move(attempt, attempt);
      movedWhole.push(attempt);
    }
    const pending = attempt && movedWhole.includes(attempt) ? [] : remaining;
    for (const image of pending) move(image.stagedRelative, file);
    installed.push(...Array<string>(Math.max(1, pending.length)).fill(file));
  }

  // Renames from an earlier, interrupted try may be unsynced too, so this covers every path.
  syncFolders(folder, paths.map(({ path: file }) => file));
  return [...movedWhole, ...installed];
}

/** Removes the intent, and only then the stage that it refers to. */
export function retire(folder: DiskFolder): void {
  const { ws } = folder;
  removeTree(ws, folder.absolute(INTENT_FILE));
  // The write is settled by now. Should a power cut bring the intent back, `recover` settles it again.
  bestEffort(ws, () => {
    ws.disk.sync(folder.dir);
    removeTree(ws, folder.absolute(STAGE));
  });
}

/** Removes what interrupted writes left in the folders that have been listed. */
function sweep({ ws, dir, leftovers }: DiskFolder): void {
  for (const leftover of leftovers) bestEffort(ws, () => removeTree(ws, `${dir}/${leftover}`));
}

export function writeReadme(folder: DiskFolder, record: GoalRecord, limit?: number): void {
  sweep(folder);
  replaceFile(folder.ws, folder.absolute(README_FILE), renderReadme(record, limit));
}

function newIntent(
  folder: DiskFolder,
  before: GoalRecord,
  after: GoalRecord,
  files: Map<string, string>,
): GoalPublication {
  const operationID = `pub-${folder.ws.system.randomHex(12)}`;
  const now = folder.ws.system.now();
  return {
    apiVersion: API_VERSION,
    kind: "GoalPublication",
    metadata: newMetadata(operationID, now),
    spec: {
      goalRef: { name: goalID(after) },
      operationID,
      priorResourceVersion: before.goal.metadata.resourceVersion,
      intendedResourceVersion: after.goal.metadata.resourceVersion,
      files: [...files].map(([file, text]) => (
        { path: file, beforeDigest: digestOf(folder, file), afterDigest: digest(text), stagedRelative: file }
      )),
      snapshotDigests: {},
    },
    status: { state: "incomplete-recoverable", observedAt: now },
  };
}

/** Whether the goal has not been written since it was created or promoted. */
function isUnwritten({ goal: { metadata, status } }: GoalRecord): boolean {
  return metadata.resourceVersion === "1" || status.promotion.promotedAt === status.observedAt;
}

/**
 * Everything that needs space comes first, the README included, so a full disk leaves the record as it was. Gives the
 * paths that must be synced before the intent.
 */
function stage(folder: DiskFolder, { spec }: GoalPublication, files: ReadonlyMap<string, string>): string[] {
  const { ws } = folder;
  sweep(folder);
  removeTree(ws, folder.absolute(STAGE));
  const images = new Map([...files].map(([name, text]) => [`${spec.operationID}/${name}`, text]));
  return createTree(ws, folder.absolute(STAGE), images, evidenceFolders(images.keys()));
}

export interface Publication {
  /** The files that changed, `goal.yaml` among them. */
  files: ReadonlyMap<string, string>;
  /** The digest that `goal.yaml` had before. */
  replaced?: string;
}

/** Replaces `before`, which was loaded through `folder` under its lock, with `after`. */
export function publish(folder: DiskFolder, before: GoalRecord, after: GoalRecord): Publication {
  const { ws } = folder;
  const files = afterImages(before, after);
  const intent = newIntent(folder, before, after, files);
  const intentText = encodeStored(intentContract, intent, INTENT_FILE);
  const unfinished = (error: unknown): GoalError => {
    const { operationID, intendedResourceVersion } = intent.spec;
    const cause = `${ws.failure(error).message} (${operationID}, resourceVersion ${intendedResourceVersion})`;
    const { code, message } = incomplete(folder, cause);
    return new GoalError(
      code,
      message,
      `Fix the cause, then run \`goal recover ${THE_GOAL}\`, which finishes the write`,
    );
  };

  let paths: PathProgress[];
  let announced = false;
  try {
    const unsynced = stage(folder, intent, new Map(files).set(README_FILE, renderReadme(after)));
    // The goal's creator may have died before syncing its name, and this write would be lost with it.
    if (isUnwritten(before)) unsynced.push(path.dirname(folder.dir));
    announced = true;
    replaceFile(ws, folder.absolute(INTENT_FILE), intentText, undefined, unsynced);
    const found = inspect(folder, intent);
    if (found.unstaged.length > 0 || found.paths.some(({ state }) => state === "conflict")) {
      throw new GoalError("io-error", `${folder.label("")}: changed on disk during the write`, "Try again");
    }
    paths = found.paths;
    ws.disk.rename(folder.absolute(stagedPath(intent, README_FILE)), folder.absolute(README_FILE));
  } catch (error) {
    if (!bestEffort(ws, () => retire(folder)) && announced) throw unfinished(error);
    const { code, message, hint } = ws.failure(error);
    throw new GoalError(code, `${message}. Nothing was changed`, hint);
  }

  try {
    install(folder, intent, paths);
    retire(folder);
  } catch (error) {
    throw unfinished(error);
  }
  return { files, replaced: intent.spec.files[0].beforeDigest };
}
