// A folder's content as a value: a Map from relative path to bytes, or to null for a folder.
import { createHash } from "node:crypto";

/** Logs, caches and the work of the scripted agent, which nothing is promised about. */
export const UNPROMISED = /[./]goal\/(runs|index|snapshots)(\/|$)|work\/done$/;

export function readTree(top, inner = "", tree = new Map()) {
  for (const { name, isDirectory } of Deno.readDirSync(`${top}/${inner}`)) {
    const path = inner + name;
    if (UNPROMISED.test(path)) continue;
    tree.set(path, isDirectory ? null : Deno.readFileSync(`${top}/${path}`));
    if (isDirectory) readTree(top, `${path}/`, tree);
  }
  return tree;
}

/** Makes `top` hold exactly `tree`. */
export function layTree(top, tree) {
  for (const { name } of [...Deno.readDirSync(top)]) Deno.removeSync(`${top}/${name}`, { recursive: true });
  for (const [path, bytes] of tree) {
    if (bytes) Deno.writeFileSync(`${top}/${path}`, bytes);
    else Deno.mkdirSync(`${top}/${path}`);
  }
}

const hashes = new WeakMap();

function hashOf(bytes) {
  if (!hashes.has(bytes)) hashes.set(bytes, createHash("sha1").update(bytes).digest("base64"));
  return hashes.get(bytes);
}

/** One line for each entry that `wanted` accepts, so that trees can be compared as text. */
export function listing(tree, wanted = () => true) {
  return [...tree].filter(([path, bytes]) => wanted(path, bytes))
    .map(([path, bytes]) => `${path} ${bytes ? hashOf(bytes) : "/"}`).sort().join("\n");
}

const HOME = /^work\/(\.git\/goal|\.goal)\//;
const inHome = (path, folders) => HOME.test(path) && folders.test(path.replace(HOME, ""));

/** Safety copies and kept diffs are not synced, and a write in progress is no part of anything. */
export const isKept = (path, bytes) =>
  bytes && !path.includes("/.goal-") && !inHome(path, /^(copies|diffs)\//);

export const filesOf = (tree, under = "") =>
  listing(tree, (path, bytes) => path.startsWith(under) && isKept(path, bytes));

/** Rounds, claims, run state and the like. Each is one document, which is written by itself. */
export const isObservation = (path) => inHome(path, /^(?!goals\/|sessions\/|catalog)/);

/** The settings for git and formatters may arrive before the first goal does. */
const isSetting = (path) =>
  /\/(\.git\w+|\.prettierrc|\.editorconfig|dprint\.json)$|^work\/\.git\/(?!goal\/)/.test(path);

/** The files that a command changes all together or not at all. */
export const recordsOf = (tree) =>
  listing(
    tree,
    (path, bytes) =>
      path.startsWith("work/") && isKept(path, bytes) && !isSetting(path) && !isObservation(path),
  );

/** The goals' folders, relative to the workspace. */
export const goalsOf = (tree) =>
  [...tree].filter(([path, bytes]) =>
    !bytes && /^work\/(\.goal\/|\.git\/goal\/)?goals\/[^./][^/]*$/.test(path)
  )
    .map(([path]) => path.slice("work/".length));
