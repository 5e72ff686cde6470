export function lstat(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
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
