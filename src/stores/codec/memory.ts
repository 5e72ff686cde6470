import { GoalError } from "../../model/base/errors.ts";
import { byteLength, encode } from "../../model/base/text.ts";
import { Folder } from "./folder.ts";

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
