// A cache of answers derived from files, valid while those files keep their identity and change times.
// It is never the truth: a missing, damaged or unwritable index changes no result.
import { decode, encode } from "../../domain/base/text.ts";
import type { Workspace } from "../workspace.ts";
import { bestEffort, ensureFolder, temporaryName } from "./durable.ts";

/** Changes whenever a cached value's form or meaning does. */
const FORMAT = 1;
/** A file this fresh could change again without its times changing, on the coarsest file systems. */
const SETTLE_MS = 2000;
/** Learning fewer answers than this does not repay writing the index. */
const WORTH_SAVING = 16;
const LARGEST_INDEX = 256 * 1024 * 1024;
const CHECKSUM_BYTES = 8;

type Entry<T> = [name: string, paths: string, stamp: number, value: T];

/** One step of MurmurHash3. It guards against accidents only: whoever can forge it can edit the records. */
function mix(hash: number, word: number): number {
  const spread = Math.imul(word, 0xcc9e2d51);
  const mixed = hash ^ Math.imul((spread << 15) | (spread >>> 17), 0x1b873593);
  return (Math.imul((mixed << 13) | (mixed >>> 19), 5) + 0xe6546b64) | 0;
}

function checksum(bytes: Uint8Array): string {
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  let hash = mix(FORMAT, bytes.length);
  for (let index = 0; index < words.length; index++) hash = mix(hash, words[index]);
  for (const byte of bytes.subarray(words.length << 2)) hash = mix(hash, byte);
  return (hash >>> 0).toString(16).padStart(CHECKSUM_BYTES, "0");
}

export class StampIndex<T> {
  private readonly known = new Map<string, Entry<T>>();
  private readonly kept: Entry<T>[] = [];
  private readonly settledBefore = Date.now() - SETTLE_MS;
  private readonly fileName: string;
  private learned = 0;

  /** Holds one `kind` of answer about things under `folder`. */
  constructor(private readonly ws: Workspace, kind: string, folder: string) {
    this.fileName = `${kind}-${checksum(encode(ws.relative(folder)))}`;
    try {
      const file = ws.statePath(`index/${this.fileName}`);
      const bytes = ws.disk.stat(file)?.isFile ? ws.disk.read(file, LARGEST_INDEX) : undefined;
      const body = bytes?.subarray(CHECKSUM_BYTES);
      if (!bytes || !body || decode(bytes.subarray(0, CHECKSUM_BYTES), kind) !== checksum(body)) return;
      for (const entry of JSON.parse(decode(body, kind)) as Entry<T>[]) this.known.set(entry[0], entry);
    } catch {
      this.known.clear();
    }
  }

  /** Sums up the paths' identities and times, or gives nothing if any is missing or too fresh to trust. */
  private stamp(dir: string, paths: readonly string[]): number | undefined {
    let low = 0;
    let high = 1;
    for (const path of paths) {
      const info = this.ws.disk.stat(path ? `${dir}/${path}` : dir);
      const changed = info?.ctime?.getTime();
      if (!info || !changed || changed >= this.settledBefore) return undefined;
      low = mix(mix(low, changed), info.size);
      high = mix(mix(mix(high, info.ino ?? 0), info.mtime?.getTime() ?? 0), low);
    }
    return (high >>> 11) * 2 ** 32 + (low >>> 0);
  }

  /** The answer for `name`, if the files in `dir` that it came from are unchanged. */
  recall(name: string, dir: string): T | undefined {
    const entry = this.known.get(name);
    if (!entry || typeof entry[1] !== "string" || entry[1].includes("..")) return undefined;
    try {
      if (this.stamp(dir, entry[1].split("\0")) !== entry[2]) return undefined;
    } catch {
      return undefined;
    }
    this.kept.push(entry);
    return entry[3];
  }

  /** Remembers an answer that was just derived from `paths` in `dir`. */
  learn(name: string, dir: string, paths: readonly string[], value: T): void {
    bestEffort(this.ws, () => {
      const stamp = this.stamp(dir, paths);
      if (stamp === undefined) return;
      this.kept.push([name, paths.join("\0"), stamp, value]);
      this.learned++;
    });
  }

  save(): void {
    if (this.learned < WORTH_SAVING) return;
    const { ws } = this;
    bestEffort(ws, () => {
      const folder = ws.statePath("index");
      if (!ws.disk.stat(folder)) ensureFolder(ws, folder);
      const bytes = encode(" ".repeat(CHECKSUM_BYTES) + JSON.stringify(this.kept));
      bytes.set(encode(checksum(bytes.subarray(CHECKSUM_BYTES))));
      // No sync: the checksum catches whatever a power cut leaves.
      const temporary = `${folder}/${temporaryName(ws)}`;
      try {
        ws.disk.create(temporary, bytes);
        ws.disk.rename(temporary, `${folder}/${this.fileName}`);
      } finally {
        if (ws.disk.stat(temporary)) ws.disk.remove(temporary);
      }
    });
  }
}
