// A cache of answers derived from files. Each answer has a stamp of those files' identities, sizes and times, as an
// entry in git's index does. It is never the truth: a missing, damaged or unwritable index changes no result.
import type { Disk } from "../../system/disk.ts";
import { bestEffort } from "../../system/durable.ts";
import { Home } from "./home.ts";

/** Changes whenever a cached value's form or meaning does. */
const FORMAT = 4;
/** With fewer new answers than this, writing the index costs more than it saves. */
const WORTH_SAVING = 16;
/** The worth of an answer that spares later commands from loading the parser and the validators. */
export const SPARES_LOADING = Infinity;
const LARGEST_INDEX = 256 * 1024 * 1024;
/** A file this fresh could change again without its times changing, on the coarsest file systems. */
const SETTLE_MS = 2000;

/** For each file: its inode, its size, its change time, and how far its modification time is from that. */
type Stamp = number[];

/** Flat, with the paths in one string, since a large index costs by the object to parse. */
type Entry<T> = [name: string, value: T, paths: string, ...stamp: Stamp];

/** No path holds this. */
const BETWEEN_PATHS = "//";

/** Gives nothing if a file is missing, or changed at or after `changedBefore`. */
function stampOf(
  disk: Disk,
  dir: string,
  paths: readonly string[],
  changedBefore: number,
): Stamp | undefined {
  const stamp: Stamp = [];
  try {
    for (const path of paths) {
      // The paths come from a file that anyone may have written, so they are never followed out of `dir`.
      const info = path.includes("..") ? undefined : disk.stat(path ? `${dir}/${path}` : dir);
      const changed = info?.ctime?.getTime();
      if (!info || !changed || changed >= changedBefore) return undefined;
      stamp.push(info.ino!, info.size, changed / 1000, info.mtime!.getTime() - changed);
    }
  } catch {
    return undefined;
  }
  return stamp.length > 0 ? stamp : undefined;
}

const pathsIn = (entry: Entry<unknown>): string[] => String(entry[2]).split(BETWEEN_PATHS);

function hasStamp(entry: Entry<unknown>, stamp: Stamp): boolean {
  for (let position = 0; position < stamp.length; position++) {
    if (stamp[position] !== entry[position + 3]) return false;
  }
  return true;
}

function readEntries<T>(home: Home, name: string): Map<string, Entry<T>> {
  const entries = new Map<string, Entry<T>>();
  try {
    const [file] = home.find(name);
    const bytes = file && home.ws.disk.stat(file)?.isFile && home.ws.disk.read(file, LARGEST_INDEX);
    for (const entry of bytes ? JSON.parse(new TextDecoder().decode(bytes)) as Entry<T>[] : []) {
      entries.set(entry[0], entry);
    }
    return entries;
  } catch {
    return new Map();
  }
}

/** A server or a run reads each index once. Its entries are checked against the files at every use all the same. */
const inMemory = new WeakMap<Disk, Map<string, Map<string, Entry<unknown>>>>();

export class StampIndex<T> {
  private readonly known: Map<string, Entry<T>>;
  private readonly name: string;
  private readonly opened = Date.now();
  private learned = 0;

  /** Holds one `kind` of answer about things under `folder`, which `dirOf` finds by name. */
  constructor(
    private readonly home: Home,
    kind: string,
    folder: string,
    private readonly dirOf: (name: string) => string,
  ) {
    const { ws } = home;
    this.name = `index/${FORMAT}-${kind}-${home.worktree}-${
      encodeURIComponent(ws.relative(folder)).slice(-120)
    }`;
    const remembered = inMemory.get(ws.disk) ?? new Map<string, Map<string, Entry<unknown>>>();
    const key = `${kind} ${folder}`;
    this.known = remembered.get(key) as Map<string, Entry<T>> | undefined ?? readEntries(home, this.name);
    inMemory.set(ws.disk, remembered.set(key, this.known));
  }

  /** The answer for a name, if the files that it came from are unchanged. */
  recall(name: string): T | undefined {
    const entry = this.known.get(name);
    if (!entry) return undefined;
    const stamp = stampOf(this.home.ws.disk, this.dirOf(name), pathsIn(entry), Infinity);
    if (stamp && hasStamp(entry, stamp)) return entry[1];
    this.known.delete(name);
  }

  /** The files that a recalled answer came from. */
  pathsOf(name: string): readonly string[] {
    return pathsIn(this.known.get(name)!);
  }

  /** Remembers an answer, if its files have settled. `worth` is how many answers it stands for. */
  learn(name: string, paths: readonly string[], value: T, worth = 1): void {
    const stamp = stampOf(this.home.ws.disk, this.dirOf(name), paths, this.opened - SETTLE_MS);
    if (!stamp) return;
    this.known.set(name, [name, value, paths.join(BETWEEN_PATHS), ...stamp]);
    // Outside git a saved index puts a folder in the work tree, which a few answers are not worth.
    this.learned += worth === SPARES_LOADING && !this.home.canShare ? 1 : worth;
  }

  /** The `count` names whose answers were cached most recently. */
  latest(count: number): string[] {
    return [...this.known.keys()].slice(-count);
  }

  /** Saves what is known of `names`, or of every name. */
  save(names: Iterable<string> = this.known.keys()): void {
    if (this.learned < WORTH_SAVING) return;
    const entries = [...names].map((name) => this.known.get(name)).filter(Boolean);
    bestEffort(this.home.ws, () => this.home.writeCache(this.name, entries));
  }
}
