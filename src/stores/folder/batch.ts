// Reading the records that no index could answer for. A large batch is shared with a second thread.
import type { BrokenRecord } from "../../../gen/types.ts";
import { INTENT_FILE } from "../../model/record/layout.ts";
import { holding, lockFolder } from "../../system/locks.ts";
import { realSystem } from "../../system/system.ts";
import { Workspace } from "../../system/workspace.ts";
import { type Entries, Folder } from "../codec/folder.ts";
import { startHelper } from "./helper-thread.ts";
import { NAMED_READINGS, type Reading } from "./readings.ts";
import { brokenRecord } from "./roots.ts";
import { type Stamp, stampOf } from "./stamp.ts";

export interface Batch {
  root: string;
  names: readonly string[];
  /** Whether the answers will be indexed. */
  stamped: boolean;
}

/** What one folder turned out to be. With no key at all, it is not a record. */
export interface Finding<T> {
  goal?: T;
  stamp?: Stamp;
  broken?: BrokenRecord;
}

type Findings<T> = Map<number, Finding<T>>;

interface Share {
  reading: string | undefined;
  batch: Batch;
  workspace: { root: string; base: string };
  cursor: Int32Array;
}

/** Below these sizes, a second thread would spend longer starting and warming up than it saves. */
const WORTH_SHARING = { singleFiles: 2500, records: 300 };
const PROGRESS_EVERY = 64;

/** Reads whichever records `cursor` hands out, until none is left. */
async function work<T>(
  ws: Workspace,
  reading: Reading<T>,
  batch: Batch,
  cursor: Int32Array,
): Promise<Findings<T>> {
  const { root, names, stamped } = batch;
  const read = await reading.reader();
  const findings: Findings<T> = new Map();
  const since = Date.now();
  for (let position; (position = Atomics.add(cursor, 0, 1)) < names.length;) {
    if (findings.size % PROGRESS_EVERY === PROGRESS_EVERY - 1) {
      ws.system.progress("Reading goals", position / names.length);
    }
    const dir = `${root}/${names[position]}`;
    const folder = new Folder(ws, dir);
    const answer = (top: Entries) => folder.isRecord(top) ? read(folder, top) : undefined;
    try {
      const top = reading.singleFile ? folder.list("") : undefined;
      const goal = top && !top.has(INTENT_FILE)
        ? answer(top)
        : await holding([() => lockFolder(ws, dir, false)], () => answer(folder.list("")));
      findings.set(position, {
        goal,
        stamp: goal && stamped ? stampOf(ws.disk, dir, folder.touched, since) : undefined,
      });
    } catch (error) {
      findings.set(position, { broken: brokenRecord(ws, dir, error) });
    }
  }
  return findings;
}

/** The second thread's side. */
export function helpWithBatch({ reading, batch, workspace, cursor }: Share): Promise<Findings<unknown>> {
  const quiet = () => {};
  const system = realSystem({
    warn: quiet,
    say: quiet,
    progress: quiet,
    confirm: () => Promise.resolve(undefined),
    interruption: () => new AbortController().signal,
  });
  const ws = Object.assign(new Workspace(system, workspace.root), workspace);
  return work(ws, NAMED_READINGS.find(({ name }) => name === reading)!, batch, cursor);
}

/** One finding for each name, in order. */
export async function readBatch<T>(
  ws: Workspace,
  reading: Reading<T>,
  batch: Batch,
): Promise<Finding<T>[]> {
  const { names } = batch;
  const shared = reading.name
    && names.length >= WORTH_SHARING[reading.singleFile ? "singleFiles" : "records"];
  const cursor = new Int32Array(new SharedArrayBuffer(4));
  const share: Share = { reading: reading.name, batch, workspace: { root: ws.root, base: ws.base }, cursor };
  const helper = shared ? startHelper("batch", share) : undefined;
  try {
    const ours = await work(ws, reading, batch, cursor);
    const theirs = ours.size < names.length ? await helper?.result as Findings<T> | undefined : undefined;
    // If the second thread failed, what it took is still to do.
    const all = theirs || ours.size === names.length
      ? ours
      : await work(ws, reading, batch, new Int32Array(1));
    return names.map((_, position) => all.get(position) ?? theirs!.get(position)!);
  } finally {
    helper?.stop();
  }
}
