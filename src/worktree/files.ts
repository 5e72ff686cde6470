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
  const file = Deno.openSync(path);
  try {
    return new TextDecoder().decode(start.subarray(0, file.readSync(start) ?? 0));
  } finally {
    file.close();
  }
}
