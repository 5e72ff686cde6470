// Safety copies: the home keeps each goal as it was last acknowledged. A copy is named by the digest of its
// `goal.yaml` and by its worktree, and follows its goal from write to write. When git takes the goal to another
// version, the copy stays behind. Copies are not synced, since the record itself is.
import path from "path-browserify";
import { digest } from "../../../system/digest.ts";
import {
  bestEffort,
  bytesOf,
  filesBelow,
  makeFolders,
  readFiles,
  removeTree,
  writeTree,
} from "../../../system/durable.ts";
import { Workspace } from "../../../system/workspace.ts";
import { type DiskFolder, Folder } from "../../codec/folder.ts";
import { GOAL_FILE, RECORD_FILE } from "../../format/layout.ts";
import { EVERY_WORKTREE, Home, SAFETY_COPIES } from "../../home/home.ts";
import type { Publication } from "./publication.ts";

export interface Copy {
  folder: DiskFolder;
  /** Whether it was written from this worktree. */
  own: boolean;
}

function ownerOf(home: Home, dir: string): string {
  return [home.shared, home.local].includes(path.dirname(path.dirname(dir))) ? EVERY_WORKTREE : home.worktree;
}

function writeLoosely(
  ws: Workspace,
  top: string,
  files: Iterable<readonly [string, string | Uint8Array]>,
): void {
  for (const [name, content] of files) {
    makeFolders(ws, path.dirname(`${top}/${name}`));
    removeTree(ws, `${top}/${name}`);
    ws.disk.create(`${top}/${name}`, bytesOf(content));
  }
}

const recordFiles = (ws: Workspace, dir: string): string[] =>
  filesBelow(ws, dir).filter((it) => RECORD_FILE.test(it));

/** Brings the copy of the goal in `folder` up to date. Failing to is no reason to fail the write. */
export function keepCopy(home: Home, key: string, { ws, dir, name }: DiskFolder, written: Publication): void {
  bestEffort(ws, () => {
    const owner = ownerOf(home, dir);
    const all = home.path(`${SAFETY_COPIES}/${key}`);
    const copyOf = (version = "") => `${all}/${version.slice(-16)}.${owner}`;
    const [before, after] = [copyOf(written.replaced), copyOf(digest(written.files.get(GOAL_FILE)!))];
    if (ws.disk.stat(after)) removeTree(ws, after);
    if (ws.disk.stat(before)) {
      writeLoosely(ws, `${before}/${name}`, written.files);
      return ws.disk.rename(before, after);
    }
    const earlier = ws.disk.stat(all) ? ws.disk.list(all).filter((it) => it.name.endsWith(`.${owner}`)) : [];
    const files = written.replaced ? readFiles(ws, dir, recordFiles(ws, dir)) : written.files;
    writeLoosely(ws, `${after}/${name}`, files);
    // An earlier copy stays only while it holds a file that this one lacks.
    for (const copy of earlier) {
      const inner = filesBelow(ws, `${all}/${copy.name}`).map((file) => file.slice(name.length + 1));
      if (inner.every((file) => files.has(file))) removeTree(ws, `${all}/${copy.name}`);
    }
  });
}

export function copiesOf(home: Home, key: string, { ws, dir, name }: DiskFolder): Copy[] {
  return home.find(`${SAFETY_COPIES}/${key}`).flatMap((all) =>
    ws.disk.list(all).map((copy) => ({
      folder: new Folder(ws, `${all}/${copy.name}/${name}`),
      own: copy.name.endsWith(`.${ownerOf(home, dir)}`),
    }))
  ).filter(({ folder }) => ws.disk.stat(folder.dir)?.isDirectory);
}

/** Keeps files that are about to be overwritten or removed, and gives the folder that holds them. */
export function setAside(home: Home, key: string, files: ReadonlyMap<string, string | Uint8Array>): string {
  const { ws } = home;
  const all = home.ensure(`aside/${key}`);
  const folder = `${all}/${ws.system.now().slice(0, 19).replace(/[-:]/g, "")}-${ws.system.randomHex(6)}`;
  writeTree(ws, folder, files);
  ws.disk.sync(all);
  return ws.relative(folder);
}
