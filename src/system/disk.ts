import pLimit from "p-limit";

/** Every file operation of the store. Tests wrap it to fail, or to forget, any one of them. */
export interface Disk {
  /** Does not follow a final symlink. Gives nothing when the path does not exist. */
  stat(path: string): Deno.FileInfo | undefined;
  list(path: string): Deno.DirEntry[];
  /** Gives nothing when there are more than `limit` bytes. */
  read(path: string, limit: number): Uint8Array | undefined;
  realPath(path: string): string;
  /** Fails if the file exists. Nothing is durable until `sync`. */
  create(path: string, bytes: Uint8Array, mode?: number): void;
  mkdir(path: string): void;
  rename(from: string, to: string): void;
  /** Removes one file or one empty folder. */
  remove(path: string): void;
  /** Makes files' content, and folders' entries, survive a power cut. They lie on one device, and have no order. */
  sync(...paths: string[]): void;
  /** The same for very many paths, in threads, so that they share the file system's commits. */
  syncAll(paths: readonly string[]): Promise<void>;
  /** Opens a folder so that it can be locked. */
  open(path: string): Deno.FsFile;
}

interface Reader {
  readSync(buffer: Uint8Array): number | null;
  statSync?(): { size: number };
}

const scratch = new Uint8Array(64 * 1024);

/** Reads to the end, unless there are more than `limit` bytes, so that an endless stream is no danger. */
export function readAtMost(reader: Reader, limit: number): Uint8Array | undefined {
  let buffer = scratch;
  let length = 0;
  for (let count; (count = reader.readSync(buffer.subarray(length))) !== null;) {
    length += count;
    if (length > limit) return undefined;
    if (length < buffer.length) continue;
    const size = reader.statSync?.().size ?? 0;
    if (size > limit) return undefined;
    // A stream has no size, so it gets room for the limit. Pages that are never filled cost nothing.
    const larger = new Uint8Array((size >= length ? size : limit) + 1);
    larger.set(buffer);
    buffer = larger;
  }
  return buffer === scratch ? buffer.slice(0, length) : buffer.subarray(0, length);
}

export function writeAll(writer: { writeSync(bytes: Uint8Array): number }, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) done += writer.writeSync(bytes.subarray(done));
}

function withFile<T>(file: Deno.FsFile, use: (file: Deno.FsFile) => T): T {
  try {
    return use(file);
  } finally {
    file.close();
  }
}

/** The C library's `fsync`, which Deno does not offer on macOS. There it hands data to the drive, and no further. */
function ordinarySync(paths: readonly string[]): void {
  const library = Deno.dlopen(Deno.build.os === "darwin" ? "/usr/lib/libSystem.B.dylib" : "libc.so.6", {
    open: { parameters: ["buffer", "i32"], result: "i32" },
    fsync: { parameters: ["i32"], result: "i32" },
    close: { parameters: ["i32"], result: "i32" },
  });
  const { open, fsync, close } = library.symbols;
  const failed = paths.find((path) => {
    const descriptor = open(new TextEncoder().encode(`${path}\0`), 0);
    const status = fsync(descriptor);
    close(descriptor);
    return status !== 0;
  });
  library.close();
  if (failed) throw Object.assign(new Error(`Cannot sync '${failed}'`), { code: "EIO" });
}

/**
 * On macOS Deno's sync has the drive empty its whole cache, which takes many milliseconds and also covers whatever had
 * an ordinary sync before. So only the last path needs it.
 */
export function syncWithOneFlush(...paths: string[]): void {
  if (paths.length > 1) ordinarySync(paths.slice(0, -1));
  for (const last of paths.slice(-1)) {
    try {
      syncEach(last);
    } catch (error) {
      // Some file systems, such as SMB shares, refuse. After any other failure, a second try could wrongly succeed.
      if (!/not supported|not implemented|inappropriate ioctl|invalid argument/i.test(String(error))) {
        throw error;
      }
      ordinarySync([last]);
    }
  }
}

function syncEach(...paths: string[]): void {
  for (const path of paths) withFile(Deno.openSync(path), (file) => file.syncSync());
}

const SYNCS_AT_ONCE = 64;

async function syncAll(paths: readonly string[]): Promise<void> {
  if (Deno.build.os === "darwin") return syncWithOneFlush(...paths);
  await pLimit(SYNCS_AT_ONCE).map(paths, async (path) => {
    const file = Deno.openSync(path);
    await file.sync().finally(() => file.close());
  });
}

export const realDisk: Disk = {
  stat(path) {
    try {
      return Deno.lstatSync(path);
    } catch (error) {
      if (error instanceof Deno.errors.NotFound || (error as { code?: string }).code === "ENOTDIR") {
        return undefined;
      }
      throw error;
    }
  },
  list: (path) => [...Deno.readDirSync(path)],
  read: (path, limit) => withFile(Deno.openSync(path), (file) => readAtMost(file, limit)),
  realPath: (path) => Deno.realPathSync(path),
  create: (path, bytes, mode) => Deno.writeFileSync(path, bytes, { createNew: true, mode }),
  mkdir: (path) => Deno.mkdirSync(path),
  rename: (from, to) => Deno.renameSync(from, to),
  remove: (path) => Deno.removeSync(path),
  sync: Deno.build.os === "darwin" ? syncWithOneFlush : syncEach,
  syncAll,
  open: (path) => Deno.openSync(path),
};
