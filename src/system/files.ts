export function lstat(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return undefined;
  }
}

export function realPath(path: string): string | undefined {
  try {
    return Deno.realPathSync(path);
  } catch {
    return undefined;
  }
}

/** The first bytes of a regular file, as text. Empty for anything else. */
export function startOf(path: string, length: number): string {
  if (!lstat(path)?.isFile) return "";
  const start = new Uint8Array(length);
  const file = unlessGone(() => Deno.openSync(path));
  if (!file) return "";
  try {
    return new TextDecoder().decode(start.subarray(0, file.readSync(start) ?? 0));
  } finally {
    file.close();
  }
}

/** Other programs may delete a file at any moment, as editors and watchers do with their temporary files. */
export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

export function entriesOf(folder: string): Deno.DirEntry[] {
  return unlessGone(() => [...Deno.readDirSync(folder)]) ?? [];
}

/** Removes a file or a folder, even one in which a program has left read-only folders. */
export function removeAll(path: string): void {
  try {
    unlessGone(() => Deno.removeSync(path, { recursive: true }));
  } catch {
    new Deno.Command("sh", { args: ["-c", "chmod -R u+rwX \"$1\"; rm -rf \"$1\"", "sh", path] }).outputSync();
  }
}

export async function withTemporaryFolder<T>(action: (folder: string) => Promise<T>): Promise<T> {
  const folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "goal-" }));
  try {
    return await action(folder);
  } finally {
    removeAll(folder);
  }
}

/** Whether this process's own output goes to the file, as under `nohup` or `> out.log`. */
export function isOwnOutput(path: string): boolean {
  const info = lstat(path);
  const fs = process.getBuiltinModule("node:fs");
  return !!info?.isFile && [1, 2].some((descriptor) => {
    const { ino, dev } = fs?.fstatSync(descriptor) ?? {};
    return ino === info.ino && dev === info.dev;
  });
}
