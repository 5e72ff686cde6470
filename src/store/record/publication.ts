// The one path by which an existing record changes: stage the new files, record the intent, then install.
// Once the intent is durable, `install` can be repeated from any point, which is all that recovery does.
import path from "path-browserify";
import { contract as intentContract } from "../../../gen/records/goal-publication.ts";
import type { GoalPublication, PublishedFile } from "../../../gen/types.ts";
import { digest } from "../../domain/base/digest.ts";
import { GoalError, THE_GOAL } from "../../domain/base/errors.ts";
import { type PathProgress, publicationProgress } from "../../domain/record/intent.ts";
import { INTENT_FILE, README_FILE, sizeLimit, STAGE } from "../../domain/record/layout.ts";
import { API_VERSION, goalID, type GoalRecord, newMetadata } from "../../domain/record/record.ts";
import { renderReadme } from "../../views/readme.ts";
import { bestEffort, makeFolders, removeTree, replaceFile, writeTree } from "../files/durable.ts";
import type { Folder } from "../files/folder.ts";
import { encodeStored } from "../formats/write-yaml.ts";
import { incomplete } from "./documents.ts";
import { afterImages, evidenceFolders } from "./images.ts";

function digestOf(folder: Folder, file: string, limit = sizeLimit(file)): string | undefined {
  const info = folder.probe(file);
  return info && digest(folder.bytes(file, info, limit));
}

function stagedPath({ spec }: GoalPublication, name: string): string {
  return `${STAGE}/${spec.operationID}/${name}`;
}

export interface Survey {
  paths: PathProgress[];
  /** The images still needed whose staged bytes are missing or wrong. */
  unstaged: PublishedFile[];
}

export function survey(folder: Folder, intent: GoalPublication): Survey {
  const paths = publicationProgress(intent, (file) => digestOf(folder, file));
  const unstaged = paths.flatMap(({ remaining }) => remaining).filter((image) =>
    digestOf(folder, stagedPath(intent, image.stagedRelative), sizeLimit(image.path)) !== image.afterDigest
  );
  return { paths, unstaged };
}

/** Moves the remaining images into place, durably, and lists what the publication has installed. */
export function install(folder: Folder, intent: GoalPublication, paths: readonly PathProgress[]): string[] {
  const { ws } = folder;
  const move = (from: string, to: string) => {
    makeFolders(ws, path.dirname(folder.absolute(to)));
    ws.disk.rename(folder.absolute(stagedPath(intent, from)), folder.absolute(to));
  };
  const movedWhole: string[] = [];
  const installed: string[] = [];
  for (const { path: file, remaining } of paths) {
    // A new attempt arrives in one piece.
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
  const folders = new Set<string>();
  for (const { path: file } of paths) {
    for (let parent = path.dirname(file); parent !== "."; parent = path.dirname(parent)) folders.add(parent);
  }
  for (const parent of [...folders, ""]) ws.disk.sync(folder.absolute(parent));
  return [...movedWhole, ...installed];
}

/** Removes the intent, and only then the stage that it refers to. */
export function retire(folder: Folder): void {
  const { ws } = folder;
  removeTree(ws, folder.absolute(INTENT_FILE));
  ws.disk.sync(folder.dir);
  bestEffort(ws, () => removeTree(ws, folder.absolute(STAGE)));
}

export function writeReadme(folder: Folder, record: GoalRecord, limit?: number): void {
  replaceFile(folder.ws, folder.absolute(README_FILE), renderReadme(record, limit));
}

function newIntent(
  folder: Folder,
  before: GoalRecord,
  after: GoalRecord,
  files: Map<string, string>,
): GoalPublication {
  const operationID = `pub-${folder.ws.host.randomHex(12)}`;
  const now = folder.ws.host.now();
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

/** Replaces `before`, which was loaded through `folder` under its lock, with `after`. */
export function publish(folder: Folder, before: GoalRecord, after: GoalRecord): void {
  const { ws } = folder;
  const files = afterImages(before, after);
  const intent = newIntent(folder, before, after, files);
  const intentText = encodeStored(intentContract, intent, INTENT_FILE);
  const { operationID, intendedResourceVersion } = intent.spec;
  const staged = (name: string) => `${operationID}/${name}`;

  let paths: PathProgress[];
  try {
    for (const leftover of [...folder.leftovers, STAGE]) removeTree(ws, folder.absolute(leftover));
    const images = new Map([...files].map(([name, text]) => [staged(name), text]));
    writeTree(ws, folder.absolute(STAGE), images, evidenceFolders(images.keys()));
    ws.disk.sync(folder.dir);
    replaceFile(ws, folder.absolute(INTENT_FILE), intentText);
    const found = survey(folder, intent);
    if (found.unstaged.length > 0 || found.paths.some(({ state }) => state === "conflict")) {
      throw new GoalError("io-error", `${folder.label("")}: changed on disk during the write`, "Try again");
    }
    paths = found.paths;
  } catch (error) {
    bestEffort(ws, () => retire(folder));
    const { code, message, hint } = ws.failure(error);
    const stuck = ws.disk.stat(folder.absolute(INTENT_FILE));
    throw stuck ? incomplete(folder, message) : new GoalError(code, `${message}. Nothing was changed`, hint);
  }

  try {
    install(folder, intent, paths);
    writeReadme(folder, after);
    retire(folder);
  } catch (error) {
    const failure = incomplete(
      folder,
      `${ws.failure(error).message} (${operationID}, resourceVersion ${intendedResourceVersion})`,
    );
    throw new GoalError(
      failure.code,
      failure.message,
      `Fix the cause, then run \`goal doctor ${THE_GOAL}\` and \`goal recover ${THE_GOAL}\``,
    );
  }
}
