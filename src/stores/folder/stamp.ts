// A stamp sums up the identity and change times of some files, as an entry in git's index does.
import { type Disk, realDisk } from "../../system/disk.ts";
import { startHelper } from "./helper-thread.ts";

/** The paths, relative to one folder and joined, and their sum. */
export type Stamp = [paths: string, sum: number];

const SEPARATOR = "|";
/** A file this fresh could change again without its times changing, on the coarsest file systems. */
const SETTLE_MS = 2000;

/** One step of MurmurHash3. It guards against accidents only: whoever can forge it can edit the records. */
function mix(hash: number, word: number): number {
  const spread = Math.imul(word, 0xcc9e2d51);
  const mixed = hash ^ Math.imul((spread << 15) | (spread >>> 17), 0x1b873593);
  return (Math.imul((mixed << 13) | (mixed >>> 19), 5) + 0xe6546b64) | 0;
}

function sum(disk: Disk, dir: string, paths: readonly string[], changedBefore: number): number | undefined {
  let low = 0;
  let high = 1;
  try {
    for (const path of paths) {
      const info = disk.stat(path ? `${dir}/${path}` : dir);
      const changed = info?.ctime?.getTime();
      if (!info || !changed || changed >= changedBefore) return undefined;
      low = mix(mix(low, changed), info.size);
      high = mix(mix(mix(high, info.ino ?? 0), info.mtime?.getTime() ?? 0), low);
    }
  } catch {
    return undefined;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** Stamps files that were read no earlier than `since`. There is no stamp if any changed around or after then. */
export function stampOf(disk: Disk, dir: string, paths: readonly string[], since: number): Stamp | undefined {
  const total = sum(disk, dir, paths, since - SETTLE_MS);
  return total === undefined ? undefined : [paths.join(SEPARATOR), total];
}

/** A stamp comes from a file that anyone may have written, so it is never followed out of `dir`. */
function holds(disk: Disk, dir: string, paths: string, total: number): boolean {
  return !paths.includes("..") && sum(disk, dir, paths.split(SEPARATOR), Infinity) === total;
}

/** Stamps to check, in columns, which cross to another thread faster than rows. */
export interface Stamps {
  dirs: string[];
  paths: string[];
  sums: number[];
}

const [UNKNOWN, HOLDS, BROKEN] = [0, 1, 2];
/** Starting a thread takes as long as some 4,000 `stat` calls. */
const WORTH_SHARING = 12_000;

/** The second thread works from the end, until it meets the first. */
export function helpWithStamps({ dirs, paths, sums, verdicts }: Stamps & { verdicts: Uint8Array }): void {
  for (let index = dirs.length - 1; index >= 0 && verdicts[index] === UNKNOWN; index--) {
    verdicts[index] = holds(realDisk, dirs[index], paths[index], sums[index]) ? HOLDS : BROKEN;
  }
}

/** Whether each stamp's files are unchanged. */
export function checkStamps(disk: Disk, stamps: Stamps): boolean[] {
  const { dirs, paths, sums } = stamps;
  const verdicts = new Uint8Array(new SharedArrayBuffer(dirs.length));
  const calls = dirs.length * (paths[paths.length >> 1]?.split(SEPARATOR).length ?? 0);
  const helper = calls >= WORTH_SHARING ? startHelper("stamps", { ...stamps, verdicts }) : undefined;
  const found = dirs.map((dir, index) =>
    (verdicts[index] ||= holds(disk, dir, paths[index], sums[index]) ? HOLDS : BROKEN) === HOLDS
  );
  helper?.stop();
  return found;
}
