// The real disk, with a journal of what changed, and failures on demand.
import { quickDisk } from "./in-process.ts";
import { UNPROMISED } from "./tree.ts";

const CHANGES = ["create", "mkdir", "rename", "remove", "sync"];
const NEEDS_SPACE = ["create", "mkdir", "rename", "sync"];

const osError = (text, number, { kind, path }) =>
  new Error(`${text} (os error ${number}): ${kind} '${path}'`);
const ioError = (operation) => osError("Input/output error", 5, operation);
const noSpace = (operation) => osError("No space left on device", 28, operation);

/** Each fault strikes the operations that it `hits`, once or from then on. */
export const FAULTS = {
  "I/O error": { hits: () => true, error: ioError },
  "disk gone": { hits: () => true, error: ioError, lasts: true },
  "disk full": { hits: (kind) => NEEDS_SPACE.includes(kind), error: noSpace, lasts: true },
  "short write": { hits: (kind) => kind === "create", error: noSpace, writesHalf: true },
};

export class FaultyDisk {
  /** Every operation that was asked for, reads included. */
  operations = [];
  /** The operations that took effect, with paths relative to `top`. */
  changes = [];
  openFiles = new Set();

  /** `fault` begins at operation number `at`. */
  constructor(top, { fault, at, onChange } = {}) {
    const relative = (path) => path.slice(top.length + 1);
    const perform = (kind, path, ...rest) => {
      const result = quickDisk[kind](path, ...rest);
      if (kind === "open") this.watch(result);
      if (!CHANGES.includes(kind) || UNPROMISED.test(path)) return result;
      const change = { kind, path: relative(path) };
      if (kind === "rename") change.to = relative(rest[0]);
      if (kind === "create") change.bytes = rest[0];
      this.changes.push(change);
      onChange?.(change);
    };
    for (const kind of Object.keys(quickDisk)) {
      this[kind] = (path, ...rest) => {
        const number = this.operations.push({ kind, path: relative(path) }) - 1;
        if (!fault?.hits(kind) || !(fault.lasts ? number >= at : number === at)) {
          return perform(kind, path, ...rest);
        }
        if (fault.writesHalf) perform(kind, path, rest[0].slice(0, rest[0].length >> 1));
        throw fault.error({ kind, path });
      };
    }
    const syncOne = this.sync;
    this.sync = (...paths) => paths.forEach((path) => syncOne(path));
    this.syncAll = (paths) => Promise.try(() => this.sync(...paths));
  }

  watch(file) {
    const close = file.close.bind(file);
    this.openFiles.add(file);
    file.close = () => {
      this.openFiles.delete(file);
      close();
    };
  }
}
