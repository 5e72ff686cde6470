// A cache of answers derived from files. Each answer has a stamp of those files' identities, sizes and times, as an
// entry in git's index does. It is never the truth: a missing, damaged or unwritable index changes no result.
import type { Disk } from "../../system/disk.ts";
import { bestEffort } from "../../system/durable.ts";
import type { Home } from "./home.ts";

/** Changes whenever a cached value's form or meaning does. */
const FORMAT = 6;
/** Outside git a saved index puts a folder in the work tree, which fewer new answers than this are not worth. */
const WORTH_A_FOLDER = 16;
const LARGEST_INDEX = 256 * 1024 * 1024;
/** A file this fresh could change again without its times changing, on the coarsest file systems. */
const SETTLE_MS = 2000;
/** No path holds this. */
const BETWEEN_PATHS = "//";

/** For a goals root: each `goal.yaml` summarized, or each whole record. For one goal: its record and its attempts. */
export type IndexKind = "summaries" | "checked" | "record";

/** One step of a 32-bit hash. Two different values never lead from one state to the same next state. */
function mix(state: number, value: number): number {
  const product = Math.imul(state ^ value, 0x9e3779b1);
  return product ^ product >>> 15;
}

/** Gives nothing if a file is missing, or changed at or after `changedBefore`. */
function stampOf(disk: Disk, dir: string, paths: string, changedBefore: number): number | undefined {
  // The paths come from a file that anyone may have written, so they are never followed out of `dir`.
  if (paths.includes("..")) return undefined;
  let stamp = 0;
  try {
    for (const path of paths.split(BETWEEN_PATHS)) {
      const info = disk.stat(path ? `${dir}/${path}` : dir);
      const changed = info?.ctime?.getTime();
      if (!info || !changed || changed >= changedBefore) return undefined;
      stamp = mix(mix(mix(mix(stamp, info.ino!), info.size), changed), info.mtime!.getTime());
    }
  } catch {
    return undefined;
  }
  return stamp;
}

/** Each entry is four lines: its name, stamp, paths and answer. So only the answers that are wanted get parsed. */
export class StampIndex {
  private lines: string[] = [];
  /** Each entry's first line, by name. */
  private readonly places = new Map<string, number>();
  private readonly file: string;
  private readonly opened = Date.now();
  private learned = 0;

  /** Holds answers about things under `folder`, which `dirOf` finds by name. */
  constructor(
    private readonly home: Home,
    kind: IndexKind,
    folder: string,
    private readonly dirOf = (_name: string) => folder,
  ) {
    const { ws, worktree } = home;
    this.file = `index/${FORMAT}-${kind}-${worktree}-${encodeURIComponent(ws.relative(folder)).slice(-120)}`;
    bestEffort(ws, () => {
      const [file] = home.find(this.file);
      const bytes = file && ws.disk.stat(file)?.isFile && ws.disk.read(file, LARGEST_INDEX);
      if (bytes) this.lines = new TextDecoder().decode(bytes).split("\n");
    });
    for (let line = 0; line + 3 < this.lines.length; line += 4) this.places.set(this.lines[line], line);
  }

  /** The answer for a name as JSON, with no look at its files. */
  presume(name: string): string | undefined {
    return this.lines[(this.places.get(name) ?? Infinity) + 3];
  }

  /** The answer for a name as JSON, which may be damaged, if the files that it came from are unchanged. */
  recallJson(name: string): string | undefined {
    const line = this.places.get(name);
    if (line === undefined) return undefined;
    const stamp = stampOf(this.home.ws.disk, this.dirOf(name), this.lines[line + 2], Infinity);
    if (stamp === Number(this.lines[line + 1])) return this.lines[line + 3];
    this.places.delete(name);
  }

  recall<T>(name: string): T | undefined {
    try {
      return JSON.parse(this.recallJson(name) ?? "null") ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** The files that a recalled answer came from. */
  pathsOf(name: string): string[] {
    return this.lines[this.places.get(name)! + 2].split(BETWEEN_PATHS);
  }

  /** Remembers an answer, if its files have settled. */
  learn(name: string, paths: readonly string[], json: string): void {
    const joined = paths.join(BETWEEN_PATHS);
    const stamp = stampOf(this.home.ws.disk, this.dirOf(name), joined, this.opened - SETTLE_MS);
    if (stamp === undefined || (name + joined).includes("\n")) return;
    this.places.set(name, this.lines.length);
    this.lines.push(name, String(stamp), joined, json);
    this.learned++;
  }

  /** Saves what is known of `names`, or of every name, if anything was learned. */
  save(names: Iterable<string> = this.places.keys()): void {
    const { home, lines, places } = this;
    if (this.learned === 0) return;
    bestEffort(home.ws, () => {
      if (this.learned < WORTH_A_FOLDER && !home.canShare) return;
      const entries = [...names].filter((name) => places.has(name))
        .map((name) => lines.slice(places.get(name), places.get(name)! + 4).join("\n"));
      home.writeCache(this.file, entries.join("\n"));
    });
    this.learned = 0;
  }
}
