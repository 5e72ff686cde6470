// How today's files differ from an earlier tree's.
import path from "path-browserify";
import { git } from "../../git/git.ts";
import { changedPaths, type Listing, modeIn, SUBMODULE } from "../../record/tree/listing.ts";
import { sha256Hex } from "../../system/digest.ts";
import { withTemporaryFolder } from "../../system/files.ts";
import { withLf } from "../../system/text.ts";
import type { Change, Version } from "../verdict/versions.ts";
import { type Contents, isInstalled, readContent } from "./snapshot.ts";

const LARGEST_TEXT = 4 * 1024 * 1024;
/** Python's bytecode folders. They never count as changes, even if git does not ignore them. */
export const BYTECODE = /(?:^|\/)__pycache__\//;

function versionOf(entry: string | undefined, bytes: Uint8Array | undefined): Version | undefined {
  if (!entry) return undefined;
  const isText = bytes && bytes.length <= LARGEST_TEXT && !bytes.includes(0);
  return {
    id: entry,
    mode: modeIn(entry),
    bytes,
    text: isText ? withLf(new TextDecoder().decode(bytes)) : "",
  };
}

/** Git LFS commits a pointer in a file's place. */
function pointsTo(pointer: Version, bytes: Uint8Array | undefined): boolean {
  const hash = /^version https:\/\/git-lfs.*\noid sha256:(\w+)/.exec(pointer.text)?.[1];
  return !!hash && !!bytes && hash === sha256Hex(bytes);
}

/** The files that differ between `earlier` and `today`, which lies in `root`, with both contents. */
export async function changesSince(
  root: string,
  earlier: Listing,
  today: Listing,
  contents: Contents,
): Promise<Change[]> {
  const paths = changedPaths({ files: earlier }, { files: today }).filter((file) =>
    !isInstalled(file) && !BYTECODE.test(file)
    && ![earlier, today].some((files) => files.get(file)?.startsWith(SUBMODULE))
  );
  const old = await contents.read(
    new Map(paths.flatMap((it) => earlier.has(it) ? [[it, earlier.get(it)!]] : [])),
  );
  const changes: Change[] = [];
  for (const file of paths) {
    const before = versionOf(earlier.get(file), old.get(file));
    const after = versionOf(today.get(file), today.has(file) ? readContent(`${root}/${file}`) : undefined);
    // Hashes also differ when the folder has since become a repository.
    const isSame = before && after && before.mode === after.mode
      && (sameBytes(before, after) || pointsTo(before, after.bytes));
    if (!isSame) changes.push({ path: file, before, after });
  }
  return changes;
}

function sameBytes({ bytes: a }: Version, { bytes: b }: Version): boolean {
  return !!a && a.length === b?.length && a.every((byte, index) => byte === b[index]);
}

/** The changes as a unified diff. */
export function unifiedDiff(changes: readonly Change[]): Promise<string> {
  return withTemporaryFolder((folder) => {
    for (const side of ["a", "b"]) Deno.mkdirSync(`${folder}/${side}`);
    for (const { path: file, before, after } of changes) {
      if (before?.bytes) writeVersion(path.join(folder, "a", file), before);
      if (after?.bytes) writeVersion(path.join(folder, "b", file), after);
    }
    const plain = ["--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv"];
    return git(folder, ["diff", ...plain, "a", "b"], { allow: [1] });
  });
}

/** Writes a file or a link where there is none. `relink` may point a link elsewhere. */
export function writeVersion(
  file: string,
  { mode, bytes, text }: Version,
  relink = (target: string) => target,
): void {
  Deno.mkdirSync(file.slice(0, file.lastIndexOf("/")), { recursive: true });
  if (mode === "120000") Deno.symlinkSync(relink(text), file);
  else Deno.writeFileSync(file, bytes!, { mode: mode === "100755" ? 0o755 : 0o644 });
}
