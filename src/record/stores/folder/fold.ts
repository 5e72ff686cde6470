// Folding: moving what a sandbox or an earlier release left in `.goal/` into the shared home.
import path from "path-browserify";
import { gitList } from "../../../git/git.ts";
import {
  bestEffort,
  filesBelow,
  isOccupied,
  readFiles,
  removeTree,
  replaceFile,
  temporaryName,
  writeTree,
} from "../../../system/durable.ts";
import { holding, lockFolder, tryFlock, withWriteLocks } from "../../../system/locks.ts";
import { isWithin, STATE_FOLDER, Workspace } from "../../../system/workspace.ts";
import { evidenceFolders } from "../../codec/encode.ts";
import { Folder } from "../../codec/folder.ts";
import { loadIfWhole } from "../../codec/load.ts";
import { ATTEMPTS, isLeftover } from "../../format/layout.ts";
import { isSameGoal } from "../../format/record.ts";
import { Home, LOCAL_SETTINGS } from "../../home/home.ts";
import { merge } from "../../merge/merge.ts";
import { keepCopy, setAside } from "./copies.ts";
import { publish, settlePending } from "./publication.ts";

/** Caches and locks, which are made again when they are needed. */
const DISPOSABLE = ["index", "leases"];
/** The files that move as they are. */
const PRIVATE =
  /^(?!goals\/|bases\/|index\/|leases\/)[^./][^/]*\/(?!(.*\/)?\.goal-)|^(report\.html|goals\/catalog\.json)$/;
const PATIENCE_MS = 50;

/** Where `.goal/` keeps a goal as it was when a sandbox copied it, for the merge. */
const BASES = "bases";

/** Copies a folder so that it appears at `to` whole. */
function copyWhole(ws: Workspace, from: string, to: string): void {
  const root = path.dirname(to);
  const stage = `${root}/${temporaryName(ws, "create")}`;
  const files = readFiles(ws, from);
  writeTree(ws, stage, files, [ATTEMPTS, ...evidenceFolders(files.keys())]);
  removeTree(ws, to);
  ws.disk.rename(stage, to);
  ws.disk.sync(root);
}

/** Removes a folder atomically, by renaming it first. */
function removeWhole(ws: Workspace, folder: string): void {
  const hidden = `${path.dirname(folder)}/${temporaryName(ws, "create")}`;
  ws.disk.rename(folder, hidden);
  ws.disk.sync(path.dirname(folder));
  removeTree(ws, hidden);
}

/** Gives a sandbox its own copy of a goal that lies in the read-only home. */
export function fork(home: Home, id: string): Promise<void> {
  const { ws } = home;
  const source = `${home.shared}/goals/${id}`;
  return holding([() => lockFolder(ws, source, true)], () => {
    const [base, copy] = [`${home.ensure(BASES)}/${id}`, `${home.ensure("goals")}/${id}`];
    if (isOccupied(ws, copy)) return;
    copyWhole(ws, source, base);
    copyWhole(ws, source, copy);
  });
}

/** Merges a goal from `.goal/` into the home. False if either is damaged, or they are two goals with one ID. */
async function join(home: Home, local: string, id: string): Promise<boolean> {
  const { ws } = home;
  const folder = new Folder(ws, `${home.ensure("goals")}/${id}`);
  if (!isOccupied(ws, folder.dir)) return copyWhole(ws, `${local}/goals/${id}`, folder.dir), true;

  return await withWriteLocks(ws, [folder.dir], () => {
    const [ours, theirs, base] = [folder.dir, `${local}/goals/${id}`, `${local}/${BASES}/${id}`].map(
      (dir) => {
        if (!isOccupied(ws, dir)) return undefined;
        bestEffort(ws, () => settlePending(new Folder(ws, dir)));
        return loadIfWhole(new Folder(ws, dir));
      },
    );
    if (!ours || !theirs || !isSameGoal(ours.record.goal, theirs.record.goal)) return false;
    const { record, conflicts } = merge(base?.record, ours.record, theirs.record, "ours");
    if (conflicts.length > 0) {
      const aside = setAside(home, id, theirs.files);
      ws.system.warn(
        `"${id}" was changed in two ways that exclude each other. The other is kept in ${aside}`,
      );
    }
    if (record !== ours.record) keepCopy(home, id, folder, publish(folder, ours.record, record));
    // An earlier fold may have died between moving the goal in and syncing its name.
    ws.disk.sync(path.dirname(folder.dir));
    return true;
  });
}

function foldFiles(home: Home, local: string, files: readonly string[]): void {
  const { ws } = home;
  for (const [name, bytes] of readFiles(ws, local, [...files])) {
    const [from, to] = [`${local}/${name}`, `${home.ensure(path.dirname(name))}/${path.basename(name)}`];
    const { mtime, mode } = ws.disk.stat(from)!;
    if (ws.disk.stat(to)?.mtime! > mtime!) ws.disk.sync(path.dirname(to));
    else replaceFile(ws, to, bytes, mode! & 0o777);
    ws.disk.remove(from);
  }
}

async function foldUnlocked(home: Home, local: string, foreign: ReadonlySet<string>): Promise<void> {
  const { ws } = home;
  const cameWithClone = (name: string) => [...foreign].some((file) => isWithin(name, file));
  const discard = (name: string) => cameWithClone(name) || removeTree(ws, `${local}/${name}`);
  const entries = (name: string) =>
    ws.disk.stat(`${local}/${name}`)?.isDirectory ? ws.disk.list(`${local}/${name}`) : [];

  const files = filesBelow(ws, local).filter((name) => !foreign.has(name));
  foldFiles(home, local, files.filter((name) => PRIVATE.test(name)));
  // Inside a goal, what a write left behind may be needed to recover it.
  files.filter((name) => !/^(goals|bases)\//.test(name) && isLeftover(path.basename(name))).forEach(discard);
  for (const { name: id, isDirectory } of entries("goals")) {
    if (isLeftover(id)) discard(`goals/${id}`);
    else if (isDirectory && !cameWithClone(`goals/${id}`)) {
      const dir = `${local}/goals/${id}`;
      await holding(
        [() => lockFolder(ws, dir, true)],
        async () => await join(home, local, id) && removeWhole(ws, dir),
      );
    }
  }
  for (const { name } of entries(BASES)) {
    if (!ws.disk.stat(`${local}/goals/${name}`)) discard(`${BASES}/${name}`);
  }
  DISPOSABLE.forEach(discard);
  for (const { name, isDirectory } of entries("")) {
    if (isLeftover(name)) discard(name);
    else if (isDirectory && !isOccupied(ws, `${local}/${name}`)) discard(name);
  }
  if (entries("").every(({ name }) => name in LOCAL_SETTINGS) && foreign.size === 0) removeTree(ws, local);
}

/** The files under a workspace's `.goal/` that git tracks. */
async function foreignFiles(local: string): Promise<Set<string>> {
  // Where git cannot say, the failure stops the fold.
  const files = await gitList(path.dirname(local), ["ls-files", "-z", "--", STATE_FOLDER]);
  return new Set(files.map((file) => file.slice(STATE_FOLDER.length + 1)));
}

/** Folds one `.goal/`, unless a command is using it. Repeating it completes a fold that was cut short. */
async function fold(home: Home, local: string): Promise<void> {
  const { ws } = home;
  const file = ws.disk.open(local);
  if (!await tryFlock(file, true, PATIENCE_MS)) return;
  await holding([() => Promise.resolve({ release: () => file.close() }), () => home.lock()], async () => {
    if (ws.disk.stat(local)?.ino === file.statSync().ino) {
      await foldUnlocked(home, local, await foreignFiles(local));
    }
  });
}

/** Folds the `.goal/` of every worktree if that is `wanted` and can be done, and otherwise gets ready to read them. */
export async function bringHome(home: Home, wanted: boolean): Promise<void> {
  const { ws } = home;
  const tolerate = (error: unknown): void => {
    const { code, message } = ws.failure(error);
    if (code !== "git-failed") ws.system.warn(`Cannot move ${STATE_FOLDER}/ into the home yet: ${message}`);
  };
  for (const root of wanted && home.canShare ? home.withLocalFolders() : []) {
    // Another process may have folded it meanwhile.
    await fold(home, `${root}/${STATE_FOLDER}`).catch((error) =>
      error instanceof Deno.errors.NotFound || tolerate(error)
    );
  }
  const left = home.withLocalFolders();
  home.unfolded = left.filter((root) => root !== ws.root).map((root) =>
    new Home(new Workspace(ws.system, root))
  );
  if (!left.includes(ws.root)) return;
  await home.occupy();
  await foreignFiles(home.local).then((files) => home.foreign = files, tolerate);
}
