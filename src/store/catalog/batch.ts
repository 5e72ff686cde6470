// Reading the records that no index could answer for. A large batch is shared with a second thread.
import type { BrokenRecord } from "../../../gen/types.ts";
import { INTENT_FILE } from "../../domain/record/layout.ts";
import { type Entries, Folder } from "../files/folder.ts";
import { holding, lockFolder } from "../files/locks.ts";
import { type Stamp, stampOf } from "../files/stamp.ts";
import { startHelper } from "../helper-thread.ts";
import { systemHost } from "../host.ts";
import { Workspace } from "../workspace.ts";
import { type Answers, READERS } from "./readers.ts";
import { brokenRecord } from "./roots.ts";

export interface Batch<Kind extends keyof Answers> {
  kind: Kind;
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
  batch: Batch<keyof Answers>;
  workspace: { root: string; base: string };
  cursor: Int32Array;
}

/** Below these sizes, a second thread would spend longer starting and warming up than it saves. */
const WORTH_SHARING: Record<keyof Answers, number> = { summaries: 2500, checked: 300, entries: 300 };
const PROGRESS_EVERY = 64;

/** Reads whichever records `cursor` hands out, until none is left. */
async function work<Kind extends keyof Answers>(
  ws: Workspace,
  batch: Batch<Kind>,
  cursor: Int32Array,
): Promise<Findings<Answers[Kind]>> {
  const { kind, root, names, stamped } = batch;
  const read = await READERS[kind]();
  const findings: Findings<Answers[Kind]> = new Map();
  const since = Date.now();
  for (let position; (position = Atomics.add(cursor, 0, 1)) < names.length;) {
    if (findings.size % PROGRESS_EVERY === PROGRESS_EVERY - 1) {
      ws.host.progress("Reading goals", position / names.length);
    }
    const dir = `${root}/${names[position]}`;
    const folder = new Folder(ws, dir);
    const answer = (top: Entries) => folder.isRecord(top) ? read(folder, top) : undefined;
    try {
      // One file is replaced in one step, so it needs no lock unless a write is under way.
      const top = kind === "summaries" ? folder.list("") : undefined;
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
export function helpWithBatch({ batch, workspace, cursor }: Share): Promise<Findings<unknown>> {
  const quiet = () => {};
  const host = systemHost({
    warn: quiet,
    say: quiet,
    progress: quiet,
    confirm: () => Promise.resolve(undefined),
    interruption: () => new AbortController().signal,
  });
  return work(Object.assign(new Workspace(host, workspace.root), workspace), batch, cursor);
}

/** One finding for each name, in order. */
export async function readBatch<Kind extends keyof Answers>(
  ws: Workspace,
  batch: Batch<Kind>,
): Promise<Finding<Answers[Kind]>[]> {
  const { names, kind } = batch;
  const shared = names.length >= WORTH_SHARING[kind] && navigator.hardwareConcurrency > 1;
  const cursor = new Int32Array(shared ? new SharedArrayBuffer(4) : new ArrayBuffer(4));
  const share: Share = { batch, workspace: { root: ws.root, base: ws.base }, cursor };
  const helper = shared ? startHelper<Findings<Answers[Kind]>>(share) : undefined;
  try {
    const ours = await work(ws, batch, cursor);
    const theirs = ours.size < names.length ? await helper?.result : undefined;
    // If the second thread failed, what it took is still to do.
    const all = theirs || ours.size === names.length ? ours : await work(ws, batch, new Int32Array(1));
    return names.map((_, position) => all.get(position) ?? theirs!.get(position)!);
  } finally {
    helper?.stop();
  }
}
