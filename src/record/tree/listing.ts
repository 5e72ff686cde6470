// A listing is what a fingerprint is made of: each file's mode and content hash, by path.
import { digest } from "../../system/digest.ts";
import { lstat, startOf, unlessGone } from "../../system/files.ts";
import { encode } from "../../system/text.ts";
import { STATE_FOLDER } from "../../system/workspace.ts";
import { CATALOG_VERSION, isOwnSettings, SETTINGS_NAMES, SNAPSHOTS } from "../format/layout.ts";

export type Listing = Map<string, string>;
export type Algorithm = "sha1" | "sha256";

export interface Tree {
  fingerprint: string;
  files: Listing;
  /** How long it took to read from disk. */
  readMs?: number;
}

export const SUBMODULE = "160000";
export const SYMLINK = "120000";

export const modeIn = (entry: string): string => entry.slice(0, 6);
export const idOf = (entry: string): string => entry.slice(7);

export function modeOf(info: Deno.FileInfo): string {
  return info.isSymlink ? SYMLINK : info.mode! & 0o100 ? "100755" : "100644";
}

/** Hashes a file or a symlink's target as git names a blob, in flat memory. */
function blobID(path: string, info: Deno.FileInfo, algorithm: Algorithm): string {
  const hash = process.getBuiltinModule("node:crypto").createHash(algorithm);
  if (info.isSymlink) {
    const target = encode(Deno.readLinkSync(path));
    return hash.update(`blob ${target.length}\0`).update(target).digest("hex");
  }
  hash.update(`blob ${info.size}\0`);
  const buffer = new Uint8Array(Math.min(info.size + 1, 1024 * 1024));
  const file = Deno.openSync(path);
  try {
    for (let count; (count = file.readSync(buffer)) !== null;) hash.update(buffer.subarray(0, count));
  } finally {
    file.close();
  }
  return hash.digest("hex");
}

/** A file's entry in a listing, or nothing if the file has vanished since `info` was read. */
export function entryOf(path: string, info: Deno.FileInfo, algorithm: Algorithm): string | undefined {
  return unlessGone(() => `${modeOf(info)} ${blobID(path, info, algorithm)}`);
}

const RECORD_FILE =
  /^(?:(.*)\/)?(?:(?:goal|criteria|ledger)\.yaml|README\.md|criteria-revisions\/\d+\.yaml|attempts\/[^/]+\/(?:attempt\.yaml|plan\.md|result\.md|evidence\/[^/]+\.md))$/s;
const GOAL_STATE = new RegExp(`(?:^|/)(?:\\${STATE_FOLDER}/|\\.goal-(?:publication|write-|create-))`);
const CATALOG_FILE = /(?:^|\/)catalog\.json$/;
const CATALOG_START = `{\n  "schema": "${CATALOG_VERSION}/`;
const LONGEST_SETTINGS = 2048;

/**
 * Gives a test for the files that goal itself writes, which recording a proof would otherwise make stale.
 * It goes by file, so that planting a `goal.yaml` beside some code hides nothing else.
 */
export function ownFiles(root: string): (path: string) => boolean {
  const goals = new Map<string, boolean>();
  const isGoal = (folder: string): boolean => {
    if (!goals.has(folder)) goals.set(folder, !!lstat(`${root}/${folder}/${SNAPSHOTS}/1.yaml`));
    return goals.get(folder)!;
  };
  return (path) => {
    // A quick way out for most paths: only records, catalogs, `.goal/` and the settings files can be ours.
    if (!/\.(?:yaml|md|json)$|\.g[io]|rc$|config$/.test(path)) return false;
    if (GOAL_STATE.test(path)) return true;
    if (CATALOG_FILE.test(path)) return startOf(`${root}/${path}`, CATALOG_START.length) === CATALOG_START;
    const name = path.slice(path.lastIndexOf("/") + 1);
    if (SETTINGS_NAMES.includes(name)) {
      return isOwnSettings(name, startOf(`${root}/${path}`, LONGEST_SETTINGS));
    }
    // An evidence file may be called README.md, so the path can be read in two ways.
    const record = RECORD_FILE.exec(path);
    return !!record && isGoal((record[1] ?? "").replace(/\/attempts\/[^/]+\/evidence$/, ""));
  };
}

export function treeOf(files: Listing, salt = ""): Tree {
  let text = salt;
  for (const path of [...files.keys()].sort()) text += `${files.get(path)}\t${path}\0`;
  return { fingerprint: digest(text), files };
}

export function changedPaths(before: Pick<Tree, "files">, after: Pick<Tree, "files">): string[] {
  if (before.files === after.files) return [];
  const paths: string[] = [];
  for (const [path, entry] of before.files) if (after.files.get(path) !== entry) paths.push(path);
  for (const path of after.files.keys()) if (!before.files.has(path)) paths.push(path);
  return paths.sort();
}

/** A copy of `listing` with `files` in it. A file without an entry is taken out. */
export function withEntries(listing: Listing, files: readonly { path: string; entry?: string }[]): Listing {
  const result = new Map(listing);
  for (const { path, entry } of files) entry ? result.set(path, entry) : result.delete(path);
  return result;
}
