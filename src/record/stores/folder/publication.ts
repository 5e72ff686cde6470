// How a record changes on disk, and how a change that was cut short is settled.
import path from "path-browserify";
import { contract as intentContract } from "../../../../gen/records/goal-publication.ts";
import type {
  Diagnosis,
  GoalPublication,
  PublicationState,
  PublishedFile,
  Recovery,
} from "../../../../gen/types.ts";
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
import { LIMITS } from "../../../system/limits.ts";
import { listSome, repeated, withLf } from "../../../system/text.ts";
import { afterImages, evidenceFolders } from "../../codec/encode.ts";
import type { DiskFolder } from "../../codec/folder.ts";
import { incomplete, loadFiles, loadRecord, readDocument, refuseInvalid } from "../../codec/load.ts";
import { renderReadme } from "../../codec/readme.ts";
import { INTENT_FILE, README_FILE, sizeLimit, STAGE } from "../../format/layout.ts";
import { API_VERSION, goalID, type GoalRecord, newMetadata } from "../../format/record.ts";

/** How far a publication has come with one path. */
interface PathProgress {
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

function stagedPath({ spec }: GoalPublication, name: string): string {
  return `${STAGE}/${spec.operationID}/${name}`;
}

interface Inspection {
  paths: PathProgress[];
  /** The files that have yet to be installed, but whose staged copies are missing or wrong. */
  unstaged: PublishedFile[];
}

function inspect(folder: DiskFolder, intent: GoalPublication): Inspection {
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
function retire(folder: DiskFolder): void {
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

// Settling a write that was cut short, by us or by the Go implementation.

function readIntent(folder: DiskFolder): GoalPublication | undefined {
  const info = folder.probe(INTENT_FILE);
  if (!info) return undefined;
  const intent = readDocument(folder, intentContract, INTENT_FILE, info);
  const { goalRef, files } = intent.spec;
  refuseInvalid(
    folder,
    [
      ...goalRef.name === folder.name ? [] : [`spec.goalRef.name must be "${folder.name}"`],
      ...repeated(files.map((file) => file.stagedRelative)).map((name) => `spec.files stages ${name} twice`),
      ...files.filter(({ path, stagedRelative }) => path.startsWith("attempts/") && stagedRelative !== path)
        .map(({ path }) => `spec.files must stage ${path} under its own path`),
    ].map((problem) => `${INTENT_FILE}: ${problem}`),
  );
  return intent;
}

function classify(
  folder: DiskFolder,
  intent: GoalPublication,
  found: Inspection,
): { state: PublicationState; message?: string } {
  const conflicts = found.paths.filter(({ state }) => state === "conflict").map(({ path }) => path);
  if (conflicts.length > 0) {
    return { state: "conflict", message: `neither the old nor the new content is in ${listSome(conflicts)}` };
  }
  const unstaged = found.unstaged.map(({ path }) => path);
  if (found.paths.some(({ state }) => state === "touched")) {
    if (unstaged.length === 0) return { state: "partial-intent" };
    return {
      state: "conflict",
      message: `the staged content of ${listSome(unstaged)} is missing or damaged`,
    };
  }
  const staged = unstaged.length === 0
    && [...folder.list(STAGE).keys()].join("/") === intent.spec.operationID;
  return { state: staged ? "staged-intent" : "discardable-intent" };
}

export function hasCurrentReadme(folder: DiskFolder, record: GoalRecord): boolean {
  const present = folder.probe(README_FILE)?.isFile
    && folder.ws.disk.read(folder.absolute(README_FILE), LIMITS.markdownBytes);
  return !!present && withLf(new TextDecoder().decode(present)) === renderReadme(record);
}

function diagnoseSettled(folder: DiskFolder): Diagnosis {
  const record = loadRecord(folder);
  const goalID = folder.name;
  if (hasCurrentReadme(folder, record)) {
    return { goalID, publicationState: "stable" };
  }
  return {
    goalID,
    publicationState: "committed-projection-stale",
    message: `${README_FILE} is missing or out of date`,
  };
}

/** Says how the last write ended. It changes nothing. */
export function diagnose(folder: DiskFolder): Diagnosis {
  const intent = readIntent(folder);
  if (!intent) return diagnoseSettled(folder);
  const { state, message } = classify(folder, intent, inspect(folder, intent));
  const { operationID, intendedResourceVersion } = intent.spec;
  return {
    goalID: folder.name,
    publicationState: state,
    operationID,
    resourceVersion: intendedResourceVersion,
    message,
  };
}

/** The Go implementation syncs nothing, and a writer of ours may have died before it synced its intent. */
function syncPending(folder: DiskFolder, intent: GoalPublication, { paths }: Inspection): void {
  const files = paths.flatMap(({ path, remaining }) =>
    remaining.length === 0 ? [path] : remaining.map((image) => stagedPath(intent, image.stagedRelative))
  );
  folder.ws.disk.sync(...[...files, INTENT_FILE].map((file) => folder.absolute(file)));
  syncFolders(folder, files);
}

/** Finishes or discards a pending write. Gives nothing if there is none. */
export function settlePending(folder: DiskFolder): Recovery | undefined {
  const intent = readIntent(folder);
  if (!intent) return undefined;
  const { operationID, priorResourceVersion, intendedResourceVersion } = intent.spec;
  const found = inspect(folder, intent);
  const { state, message } = classify(folder, intent, found);
  if (state === "conflict") {
    throw new GoalError(
      "publication-conflict",
      `Cannot recover ${folder.label("")}: ${message}`,
      `Restore those files and try again. To give the write up, delete ${
        folder.label(INTENT_FILE)
      } and run \`goal recover ${THE_GOAL}\``,
    );
  }
  if (state === "discardable-intent") {
    retire(folder);
    return { goalID: folder.name, operationID, discarded: true, resourceVersion: priorResourceVersion };
  }
  syncPending(folder, intent, found);
  const installed = install(folder, intent, found.paths);
  writeReadme(folder, loadFiles(folder, folder.list("")));
  retire(folder);
  return {
    goalID: folder.name,
    operationID,
    discarded: false,
    resourceVersion: intendedResourceVersion,
    installed,
  };
}
