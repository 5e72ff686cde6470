// The whole versions of a goal between which git has left a conflict. The index alone cannot give them, as it does
// not say which side a file without a conflict came from. So each is read from the commit that holds its `goal.yaml`.
import path from "path-browserify";
import { commitHolding, conflictedFiles, stage, type Stages } from "../git/conflicts.ts";
import { gitList } from "../git/git.ts";
import { filesBelow, readFiles } from "../system/durable.ts";
import { momentOf } from "../system/system.ts";
import { sortedSet } from "../system/text.ts";
import type { Workspace } from "../system/workspace.ts";
import { encodeWhole } from "./codec/encode.ts";
import { Folder, folderOf } from "./codec/folder.ts";
import { loadIfWhole, type WholeRecord } from "./codec/load.ts";
import { rebuild } from "./codec/rebuild.ts";
import { GOAL_FILE, README_FILE, RECORD_FILE } from "./format/layout.ts";
import { API_VERSION } from "./format/record.ts";
import type { Home } from "./home/home.ts";
import { copiesOf } from "./stores/folder/copies.ts";
import { decoder, type Files, goalFilesAt, placeOf, readGoalFiles } from "./stores/revision/store.ts";

export interface ConflictedGoal {
  folder: string;
  /** The files in conflict, by path inside the folder. */
  stages: Map<string, Stages>;
}

/** A side that has removed the goal has no version. */
export type ConflictSides = Record<"base" | "ours" | "theirs", WholeRecord | undefined>;

const isOurs = (file: string): boolean => RECORD_FILE.test(file) || file === README_FILE;

function presentFiles(ws: Workspace, dir: string): Files {
  const names = ws.disk.stat(dir) ? filesBelow(ws, dir).filter((name) => RECORD_FILE.test(name)) : [];
  return new Map([...readFiles(ws, dir, names)].map(([name, bytes]) => [name, decoder.decode(bytes)]));
}

/** The blob of each file in a folder that the index has, by path inside it. */
async function indexedFiles(ws: Workspace, folder: string): Promise<Files> {
  const entries = await gitList(ws.root, ["--literal-pathspecs", "ls-files", "-z", "--stage", "--", folder]);
  return new Map(entries.map((entry) => {
    const [, blob, name] = /^\d+ (\w+) \d\t(.*)$/s.exec(entry)!;
    return [name.slice(folder.length + 1), blob];
  }));
}

function goalFolderOf(file: string): string | undefined {
  return path.basename(file) === README_FILE ? path.dirname(file) : placeOf(file)?.folder;
}

/** Includes the goals whose conflict markers were given to `git add`, for as long as git remembers the sides. */
export async function conflictedGoals(ws: Workspace): Promise<ConflictedGoal[]> {
  const [resolved, open] = await Promise.all([conflictedFiles(ws.root, true), conflictedFiles(ws.root)]);
  return [...Map.groupBy([...resolved, ...open], ([file]) => goalFolderOf(file))].flatMap(
    ([folder, files]) => {
      const goalFile = `${ws.root}/${folder}/${GOAL_FILE}`;
      const text = folder && ws.disk.stat(goalFile)?.isFile
        ? decoder.decode(ws.disk.read(goalFile, Infinity))
        : "";
      const inConflict = files.some(([file]) => open.has(file)) || /^<{7} /m.test(text);
      if (!folder || !inConflict || !text.includes(API_VERSION)) return [];
      return [{
        folder,
        stages: new Map(files.map(([file, blobs]) => [file.slice(folder.length + 1), blobs])),
      }];
    },
  );
}

export async function versionsOf(
  home: Home,
  key: string,
  { folder, stages }: ConflictedGoal,
): Promise<ConflictSides> {
  const { ws } = home;
  const indexed = await indexedFiles(ws, folder);
  async function filesOf(side: 0 | 1 | 2): Promise<Files> {
    const blobOf = (file: string) => stages.has(file) ? stages.get(file)![side] : indexed.get(file);
    const blob = blobOf(GOAL_FILE);
    const commit = blob && await commitHolding(ws.root, `${folder}/${GOAL_FILE}`, blob);
    if (commit) return goalFilesAt(ws.root, commit, folder);
    // A version that was never committed is pieced together from the index. A merge can do without a base.
    const files = blob && side > 0
      ? [...indexed.keys()].filter((file) => RECORD_FILE.test(file) && blobOf(file))
      : [];
    const listed = new Map([[folder, new Map(files.map((file) => [file, blobOf(file)!]))]]);
    return (await readGoalFiles(ws.root, listed)).get(folder)!;
  }
  const sides = await Promise.all([filesOf(0), filesOf(1), filesOf(2)]);
  const [base, ours, theirs] = sides;

  // A stash or `git commit -a` leaves out a record's untracked files, so take those from the work tree.
  const present = presentFiles(ws, `${ws.root}/${folder}`);
  const strays = [...present].filter(([file]) => !sides.some((files) => files.has(file)));
  const load = (files: Files) => files.size > 0 ? loadIfWhole(folderOf(folder, files)) : undefined;
  const withStrays = (files: Files) => files.size > 0 ? new Map([...strays, ...files]) : files;
  function mend(files: Files): WholeRecord | undefined {
    if (files.size === 0) return undefined;
    const copies = copiesOf(home, key, new Folder(ws, `${ws.root}/${folder}`));
    const damage = {
      id: path.basename(folder),
      found: withStrays(files),
      versions: [],
      spares: [...sides, present, ...copies.map((copy) => presentFiles(ws, copy.folder.dir))],
    };
    const { record, gone } = rebuild(damage, momentOf(ws.system));
    for (const file of gone) ws.system.warn(`${folder}/${file} is on neither side, and is recorded as gone`);
    return { record, files: encodeWhole(record, []) };
  }
  const theirsWithStrays = load(withStrays(theirs));
  return {
    base: load(base),
    ours: (theirsWithStrays ? undefined : load(withStrays(ours))) ?? load(ours) ?? mend(ours),
    theirs: theirsWithStrays ?? load(theirs) ?? mend(theirs),
  };
}

/** Stages the record that is in the folder now. The user's own files there are left as they are. */
export async function stageGoal(ws: Workspace, folder: string): Promise<void> {
  const files = [
    ...(await indexedFiles(ws, folder)).keys(),
    ...presentFiles(ws, `${ws.root}/${folder}`).keys(),
    README_FILE,
  ];
  await stage(ws.root, sortedSet(files).filter(isOurs).map((file) => `${folder}/${file}`));
}
