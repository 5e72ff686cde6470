// A cache of answers derived from files, valid while those files keep their identity and change times.
// It is never the truth: a missing, damaged or unwritable index changes no result.
import { encode } from "../../model/base/text.ts";
import type { Disk } from "../../system/disk.ts";
import { bestEffort, ensureFolder, temporaryName } from "../../system/durable.ts";
import type { Workspace } from "../../system/workspace.ts";
import { checkStamps, type Stamp } from "./stamp.ts";

/** Changes whenever a cached value's form or meaning does. */
const FORMAT = 1;
/** Learning fewer answers than this does not repay writing the index. */
const WORTH_SAVING = 16;
const LARGEST_INDEX = 256 * 1024 * 1024;
const CHECKSUM_BYTES = 16;

type Entry<T> = [name: string, ...stamp: Stamp, value: T];

/** Fletcher's sums, over words. They catch accidents, and are cheap before the JIT has warmed up. */
function checksum(bytes: Uint8Array): string {
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  let [sum, weighted] = [FORMAT, bytes.length];
  for (let index = 0; index < words.length; index++) {
    weighted = (weighted + (sum = (sum + words[index]) | 0)) | 0;
  }
  for (const byte of bytes.subarray(words.length << 2)) weighted = (weighted + (sum = (sum + byte) | 0)) | 0;
  return [sum, weighted].map((half) => (half >>> 0).toString(16).padStart(CHECKSUM_BYTES / 2, "0")).join("");
}

function readEntries<T>(ws: Workspace, fileName: string): Map<string, Entry<T>> {
  const entries = new Map<string, Entry<T>>();
  try {
    const file = ws.statePath(`index/${fileName}`);
    const bytes = ws.disk.stat(file)?.isFile && ws.disk.read(file, LARGEST_INDEX);
    const text = bytes ? new TextDecoder().decode(bytes) : "";
    if (!bytes || !text.startsWith(checksum(bytes.subarray(CHECKSUM_BYTES)))) return entries;
    for (const entry of JSON.parse(text.slice(CHECKSUM_BYTES)) as Entry<T>[]) entries.set(entry[0], entry);
    return entries;
  } catch {
    return new Map();
  }
}

/** A server or a run reads each index once. Its entries are checked against the files at every use all the same. */
const inMemory = new WeakMap<Disk, Map<string, Map<string, Entry<unknown>>>>();

export class StampIndex<T> {
  private readonly known: Map<string, Entry<T>>;
  private readonly kept: Entry<T>[] = [];
  private readonly fileName: string;
  private learned = 0;

  /** Holds one `kind` of answer about things under `folder`. */
  constructor(private readonly ws: Workspace, kind: string, folder: string) {
    this.fileName = `${kind}-${checksum(encode(ws.relative(folder)))}`;
    const remembered = inMemory.get(ws.disk) ?? new Map<string, Map<string, Entry<unknown>>>();
    const key = `${kind} ${folder}`;
    this.known = remembered.get(key) as Map<string, Entry<T>> | undefined ?? readEntries(ws, this.fileName);
    inMemory.set(ws.disk, remembered.set(key, this.known));
  }

  /** The answer for each name, if the files that it came from, in `dirOf(name)`, are unchanged. */
  recall(names: readonly string[], dirOf: (name: string) => string): (T | undefined)[] {
    const entries = names.map((name) => this.known.get(name));
    const present = entries.filter((entry) => entry !== undefined);
    const unchanged = checkStamps(this.ws.disk, {
      dirs: present.map((entry) => dirOf(entry[0])),
      paths: present.map((entry) => String(entry[1])),
      sums: present.map((entry) => Number(entry[2])),
    });
    let next = 0;
    return entries.map((entry) => {
      if (!entry || !unchanged[next++]) return undefined;
      this.kept.push(entry);
      return entry[3];
    });
  }

  /** Remembers an answer, if its files were settled enough to have a stamp. `worth` is how many it stands for. */
  learn(name: string, stamp: Stamp | undefined, value: T, worth = 1): void {
    if (!stamp) return;
    const entry: Entry<T> = [name, stamp[0], stamp[1], value];
    this.known.set(name, entry);
    this.kept.push(entry);
    this.learned += worth;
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
