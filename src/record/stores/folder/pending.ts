// Settling a write that was cut short, by us or by the Go implementation.
import { contract as intentContract } from "../../../../gen/records/goal-publication.ts";
import type { Diagnosis, GoalPublication, PublicationState, Recovery } from "../../../../gen/types.ts";
import { GoalError, THE_GOAL } from "../../../system/errors.ts";
import { LIMITS } from "../../../system/limits.ts";
import { listSome, repeated, withLf } from "../../../system/text.ts";
import type { DiskFolder } from "../../codec/folder.ts";
import { loadFiles, loadRecord, readDocument, refuseInvalid } from "../../codec/load.ts";
import { renderReadme } from "../../codec/readme.ts";
import { INTENT_FILE, README_FILE, STAGE } from "../../format/layout.ts";
import type { GoalRecord } from "../../format/record.ts";
import {
  inspect,
  type Inspection,
  install,
  retire,
  stagedPath,
  syncFolders,
  writeReadme,
} from "./publication.ts";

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
