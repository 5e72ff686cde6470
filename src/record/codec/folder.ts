import type { Disk } from "../../system/disk.ts";
import { GoalError, RECOVER_HINT } from "../../system/errors.ts";
import { tooLarge } from "../../system/limits.ts";
import { byteLength, encode } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import {
  GOAL_FILE,
  INTENT_FILE,
  isLeftover,
  isLitter,
  RECORD_FILE,
  RECORD_PARTS,
  sizeLimit,
} from "../format/layout.ts";

/** Where a record's files come from: the workspace, or memory. */
export interface FileSource extends Pick<Workspace, "relative" | "failure"> {
  disk: Pick<Disk, "stat" | "list" | "read">;
}

export type DiskFolder = Folder<Workspace>;

export type Entries = Map<string, Deno.DirEntry>;

/** Reads inside one goal's folder, never through a symlink or from a special file, and notes what it touched. */
export class Folder<Source extends FileSource = FileSource> {
  /** The paths on which the answers so far depend. The folder itself is "". */
  readonly touched: string[] = [];
  readonly leftovers: string[] = [];

  constructor(readonly ws: Source, readonly dir: string) {}

  get name(): string {
    return this.dir.slice(this.dir.lastIndexOf("/") + 1);
  }

  absolute(path: string): string {
    return path ? `${this.dir}/${path}` : this.dir;
  }

  label(path: string): string {
    return this.ws.relative(this.absolute(path));
  }

  invalid(path: string, cause: string): GoalError {
    return new GoalError("invalid-record", `${this.label(path)}: ${cause}`, RECOVER_HINT);
  }

  /** A subfolder's entries, without leftovers and litter, unless `expected` says that a name belongs. */
  list(path: string, expected?: (name: string) => boolean): Entries {
    this.touched.push(path);
    const entries: Entries = new Map();
    for (const entry of this.ws.disk.list(this.absolute(path))) {
      const { name } = entry;
      if (expected?.(name)) entries.set(name, entry);
      else if (isLeftover(name)) this.leftovers.push(path ? `${path}/${name}` : name);
      else if (entry.isDirectory || !isLitter(name)) entries.set(name, entry);
    }
    return entries;
  }

  /** Like `list`, for a subfolder that git may have dropped because it was empty. */
  listIfPresent(
    path: string,
    entry: Deno.DirEntry | undefined,
    expected?: (name: string) => boolean,
  ): Entries {
    if (entry && !entry.isDirectory) {
      throw this.invalid(path, "must be a real folder, not a file or a symlink");
    }
    return entry ? this.list(path, expected) : new Map();
  }

  /** Whether a subfolder holds no file at any depth. Switching branches can leave such empty folders. */
  hasNoFiles(path: string): boolean {
    return [...this.list(path).values()].every(({ name, isDirectory }) =>
      isDirectory && this.hasNoFiles(path ? `${path}/${name}` : name)
    );
  }

  /** Whether the folder holds any file of a record, even a broken one. A folder of source code does not. */
  isRecord(top = this.list("")): boolean {
    const holdsOne = (path: string, entries: Entries): boolean =>
      [...entries.values()].some(({ name, isDirectory }) =>
        isDirectory
          ? (path || RECORD_PARTS.includes(name)) && holdsOne(`${path}${name}/`, this.list(path + name))
          : RECORD_FILE.test(path + name)
      );
    return top.has(GOAL_FILE) || top.has(INTENT_FILE) || holdsOne("", top);
  }

  /** `entry` is what a listing or a `stat` said of the file. */
  bytes(path: string, entry: { isFile: boolean } | undefined, limit = sizeLimit(path)): Uint8Array {
    if (!entry) throw this.invalid(path, "is missing");
    if (!entry.isFile) throw this.invalid(path, "must be a regular file, not a symlink, folder or pipe");
    this.touched.push(path);
    const bytes = this.ws.disk.read(this.absolute(path), limit);
    if (!bytes) throw tooLarge(this.label(path), limit);
    return bytes;
  }

  /** What is at a path that has not been listed. A symlink on the way to it is refused. */
  probe(path: string): Deno.FileInfo | undefined {
    const slash = path.lastIndexOf("/");
    if (slash < 0) return this.ws.disk.stat(this.absolute(path));
    const parent = this.probe(path.slice(0, slash));
    if (parent && !parent.isDirectory) throw this.invalid(path.slice(0, slash), "must be a real folder");
    return parent && this.ws.disk.stat(this.absolute(path));
  }
}

/** A goal's folder made of `files`, such as those at a git revision. `label` ends in the goal's ID. */
export function folderOf(label: string, files: ReadonlyMap<string, string>): Folder {
  const kind = (isFile: boolean) => ({ isFile, isDirectory: !isFile, isSymlink: false });
  const folders = new Map<string, Map<string, Deno.DirEntry>>([[label, new Map()]]);
  for (const file of files.keys()) {
    let parent = label;
    for (const [depth, name] of file.split("/").entries()) {
      const entries = folders.get(parent) ?? new Map();
      folders.set(parent, entries.set(name, { name, ...kind(depth === file.split("/").length - 1) }));
      parent += `/${name}`;
    }
  }
  const textAt = (path: string) => files.get(path.slice(label.length + 1));
  return new Folder({
    disk: {
      stat: (path) =>
        folders.has(path) || textAt(path) !== undefined
          ? kind(!folders.has(path)) as Deno.FileInfo
          : undefined,
      list: (path) => [...folders.get(path)!.values()],
      read: (path, limit) => byteLength(textAt(path)!) > limit ? undefined : encode(textAt(path)!),
    },
    relative: (path) => path,
    failure(error) {
      if (error instanceof GoalError) return error;
      throw error;
    },
  }, label);
}
