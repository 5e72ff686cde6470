// How today's files differ from an earlier tree's.
import { git } from "../../git/git.ts";
import { changedPaths, entryOf, type Listing, modeIn, SUBMODULE } from "../../record/tree/listing.ts";
import { lstat, withTemporaryFolder } from "../../system/files.ts";
import { withLf } from "../../system/text.ts";
import type { Change, Version } from "../verdict/versions.ts";
import { type Contents, isInstalled, type Overlay, readContent, writeContent } from "./contents.ts";

/** Python's bytecode folders. They never count as changes, even if git does not ignore them. */
const BYTECODE = /(?:^|\/)__pycache__\//;

function versionOf(entry: string | undefined, file: string): Version | undefined {
  if (!entry) return undefined;
  const bytes = readContent(file);
  const text = bytes && !bytes.includes(0) ? withLf(new TextDecoder().decode(bytes)) : "";
  return { id: entry, mode: modeIn(entry), bytes, text };
}

function areAlike(one: string, other: string): boolean {
  const [a, b] = [lstat(one), lstat(other)];
  return !!a && a.size === b?.size && entryOf(one, a, "sha1") === entryOf(other, b, "sha1");
}

/** The files that differ between `earlier` and `today`, which lies in `root`, with both contents if they are small. */
export async function changesSince(
  root: string,
  earlier: Listing,
  today: Listing,
  contents: Contents,
): Promise<Change[]> {
  const paths = changedPaths({ files: earlier }, { files: today }).filter((file) =>
    !isInstalled(file) && !BYTECODE.test(file)
    // A submodule counts by its files. Only one that is gone counts itself, as those cannot be listed any more.
    && !([earlier, today].some((files) => files.get(file)?.startsWith(SUBMODULE)) && lstat(`${root}/${file}`))
  );
  return await withTemporaryFolder(async (old) => {
    await contents.write(
      new Map(paths.flatMap((it) => earlier.has(it) ? [[it, earlier.get(it)!]] : [])),
      old,
    );
    // Hashes also differ for a file that git filters, and when the folder has since become a repository.
    return paths.filter((it) => !today.has(it) || !areAlike(`${old}/${it}`, `${root}/${it}`)).map((path) => ({
      path,
      before: versionOf(earlier.get(path), `${old}/${path}`),
      after: versionOf(today.get(path), `${root}/${path}`),
    }));
  });
}

/** Versions as an overlay. Those that are in a tree go by their entry, so that large ones need not be read. */
export function labOverlay(versions: Iterable<[string, Version | undefined]>): Overlay {
  const contentOf = ({ id, mode, bytes }: Version) => id.startsWith(`${mode} `) ? id : bytes;
  return new Map([...versions].map(([file, version]) => [file, version && contentOf(version)]));
}

/** The changes as a unified diff. */
export function unifiedDiff(changes: readonly Change[]): Promise<string> {
  return withTemporaryFolder(async (folder) => {
    for (const side of ["a", "b"]) Deno.mkdirSync(`${folder}/${side}`);
    for (const { path: file, before, after } of changes) {
      if (before?.bytes) writeContent(`${folder}/a/${file}`, before.mode, before.bytes);
      if (after?.bytes) writeContent(`${folder}/b/${file}`, after.mode, after.bytes);
    }
    const plain = ["--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv"];
    const diff = await git(folder, ["diff", ...plain, "--find-renames", "a", "b"], { allow: [1] });
    return diff.replace(/^(rename (?:from|to) "?)[ab]\//gm, "$1");
  });
}
