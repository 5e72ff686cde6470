// What lies in a project besides the files of its tree: dependencies, build outputs, local settings.
import { SNAPSHOTS } from "../../record/format/layout.ts";
import { type Listing, ownFiles } from "../../record/tree/listing.ts";
import { entriesOf, leadsToFolder, lstat } from "../../system/files.ts";
import { STATE_FOLDER } from "../../system/workspace.ts";
import { isDependency, isOutput } from "../ecosystems/files.ts";

export interface Ignored {
  path: string;
  /** Dependencies, outputs and repositories are listed as one entry each, without their contents. */
  kind: "dependencies" | "output" | "repository" | "folder" | "file";
}

export function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
      if (folders.has(path.slice(0, end))) break;
      folders.add(path.slice(0, end));
    }
  }
  return folders;
}

/** All that is in `root` but not in its `listing`, goal's own files and git's aside. */
export function ignoredIn(root: string, listing: Listing): Ignored[] {
  const [listed, isOwn] = [foldersOf(listing.keys()), ownFiles(root)];
  const found: Ignored[] = [];
  function kindOf(path: string, { name, isFile, isDirectory }: Deno.DirEntry): Ignored["kind"] | undefined {
    const holds = (inner: string) => !isFile && lstat(`${root}/${path}/${inner}`);
    if (holds(`${SNAPSHOTS}/1.yaml`)) return undefined;
    if ((isDependency(name) && leadsToFolder(`${root}/${path}`)) || holds("pyvenv.cfg")) {
      return "dependencies";
    }
    if (holds(".git")) return "repository";
    return isOutput(name) ? "output" : isDirectory ? "folder" : "file";
  }
  function visit(prefix: string): void {
    for (const entry of entriesOf(`${root}/${prefix}`)) {
      const path = prefix + entry.name;
      if (entry.name === ".git" || entry.name === STATE_FOLDER || listing.has(path)) continue;
      if (listed.has(path)) visit(`${path}/`);
      else if ((entry.isFile || entry.isDirectory || entry.isSymlink) && !isOwn(path)) {
        const kind = kindOf(path, entry);
        if (kind) found.push({ path, kind });
        if (kind === "folder") visit(`${path}/`);
      }
    }
  }
  visit("");
  return found;
}

/**
 * Whether a file's content, mode or place may have last changed between two times. The time of modification can be
 * set back, and the time of change is known only to the second, so each checks the other.
 */
function mayHaveChanged(file: string, from: number, to: number): boolean {
  const info = lstat(file);
  const modified = info?.mtime?.getTime() ?? 0;
  const second = Math.floor((info?.ctime?.getTime() ?? modified) / 1000) * 1000;
  const [earliest, latest] = modified >= second && modified < second + 1000
    ? [modified, modified]
    : [second, second + 999];
  return latest > from && earliest < to;
}

/** Whether a name inside a folder of dependencies is a cache. Packages have folders called `dist` and `build`. */
export function isCache(name: string): boolean {
  return name === "__pycache__" || name === ".git" || (name[0] === "." && isOutput(name));
}

/** Whether any file at or under `file` last changed between two times, caches aside. */
export function changedBetween(file: string, from: number, to = Infinity): boolean {
  if (!leadsToFolder(file)) return mayHaveChanged(file, from, to);
  return entriesOf(file).some(({ name, isDirectory }) =>
    !isCache(name) && (isDirectory ? changedBetween : mayHaveChanged)(`${file}/${name}`, from, to)
  );
}
