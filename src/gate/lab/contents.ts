// The content of files in earlier trees. It is in git, or else among the copies that snapshots made.
import path from "path-browserify";
import type { FileEntry } from "../../../gen/types.ts";
import { git, isGitTree } from "../../git/git.ts";
import { idOf, type Listing, modeIn, SUBMODULE, SYMLINK } from "../../record/tree/listing.ts";
import { GoalError } from "../../system/errors.ts";
import { lstat, unlessGone, withTemporaryFolder } from "../../system/files.ts";
import { listSome } from "../../system/text.ts";
import { hasRepository, nearest } from "../../system/workspace.ts";
import { mayJudge } from "../ecosystems/files.ts";

/** Files to put in place of a tree's: an entry as in a listing, bytes, or nothing to leave a file or folder out. */
export type Overlay = Map<string, string | Uint8Array | undefined>;

/** A larger file is never held in memory. */
const LARGEST_READ = 4 * 1024 * 1024;
/** Beyond this, a snapshot copies only tests. A run that needs another of its files says so. */
const MOST_COPIED = 2 * 1024 ** 3;
/** Marks a copy that is too large to compress. */
const PLAIN = ".plain";

/** Whether a file is an installed dependency that nothing ignores. Vendored code is the project's own. */
export function isInstalled(file: string): boolean {
  return /(?:^|\/)(?:node_modules|site-packages)\//.test(file);
}

/** A small file's bytes, or a symlink's target. */
export function readContent(file: string): Uint8Array | undefined {
  const info = lstat(file);
  if (info?.isSymlink) return new TextEncoder().encode(Deno.readLinkSync(file));
  return info?.isFile && info.size <= LARGEST_READ ? unlessGone(() => Deno.readFileSync(file)) : undefined;
}

function makeWay(file: string): string {
  Deno.mkdirSync(path.dirname(file), { recursive: true });
  return file;
}

const permissions = (mode: string): number => mode === "100755" ? 0o755 : 0o644;

/** Writes a file or a link where there is none. */
export function writeContent(file: string, mode: string, bytes: Uint8Array): void {
  if (mode === SYMLINK) Deno.symlinkSync(new TextDecoder().decode(bytes), makeWay(file));
  else Deno.writeFileSync(makeWay(file), bytes, { mode: permissions(mode) });
}

async function piped(
  bytes: Uint8Array,
  stream: CompressionStream | DecompressionStream,
): Promise<Uint8Array> {
  const response = new Response(new Blob([bytes as BlobPart]).stream().pipeThrough(stream));
  return new Uint8Array(await response.arrayBuffer());
}

/**
 * Copies files as they lie in `root`, and names each by its hash. Small ones are compressed, so that a search or a
 * replacement across the project does not find them. `folder` gives the place, if one is needed.
 */
export async function copyFiles(
  root: string,
  files: readonly FileEntry[],
  folder: () => string,
): Promise<void> {
  let [copies, room] = ["", MOST_COPIED];
  const sized = files.map((it) => ({ ...it, size: lstat(`${root}/${it.path}`)?.size }))
    .sort((a, b) => (a.size ?? 0) - (b.size ?? 0));
  for (const { path: file, entry, size } of sized) {
    if (!entry || entry.startsWith(SUBMODULE) || size === undefined) continue;
    if (isInstalled(file) || (size > room && !mayJudge(file))) continue;
    room -= size;
    const copy = `${copies ||= folder()}/${idOf(entry)}${size > LARGEST_READ ? PLAIN : ""}`;
    if (lstat(copy)?.size) continue;
    const [draft, bytes] = [`${copy}.${Deno.pid}`, readContent(`${root}/${file}`)];
    if (bytes) Deno.writeFileSync(draft, await piped(bytes, new CompressionStream("gzip")), { mode: 0o600 });
    else unlessGone(() => Deno.copyFileSync(`${root}/${file}`, draft));
    unlessGone(() => Deno.renameSync(draft, copy));
  }
}

/** The hash of the file that a copy with this name holds. */
export const idOfCopy = (name: string): string => name.replace(PLAIN, "");

/** Has git write blobs as a checkout would, with its filters and line ends. Gives the folder that holds them. */
async function gitCheckOut(top: string, files: Listing, scratch: string): Promise<string> {
  const options = { env: { GIT_INDEX_FILE: `${scratch}/index` }, settings: ["core.splitIndex=false"] };
  const ids = [...files.values()].map((entry) => `${idOf(entry)}\n`).join("");
  const types = (await git(top, ["cat-file", "--batch-check=%(objecttype)"], { input: ids })).split("\n");
  const input = [...files].filter((_, index) => types[index] === "blob")
    .map(([file, entry]) => `${entry}\t${file}\0`).join("");
  await git(top, ["update-index", "-z", "--index-info"], { ...options, input });
  await git(top, ["checkout-index", "--all", `--prefix=${scratch}/files/`], options);
  return `${scratch}/files`;
}

export class Contents {
  private readonly made = new Map<string, Uint8Array>();

  /** `folders` hold the snapshots' copies. */
  constructor(private readonly root: string, private readonly folders: readonly string[]) {}

  /** Remembers content that exists nowhere else, and gives its entry. */
  add(mode: string, bytes: Uint8Array): string {
    const id = `made-${this.made.size}`;
    this.made.set(id, bytes);
    return `${mode} ${id}`;
  }

  /** The content of as many of `files` as can be found and are small, by path. */
  read(files: Listing): Promise<Map<string, Uint8Array>> {
    return withTemporaryFolder(async (folder) => {
      await this.write(files, folder);
      const read = [...files.keys()].map((file) => [file, readContent(`${folder}/${file}`)] as const);
      return new Map(read.flatMap(([file, bytes]) => bytes ? [[file, bytes]] : []));
    });
  }

  /** Writes an overlay's files into the new `folder`, or fails. `tree` gives the modes for bytes. */
  async checkOut(overlay: Overlay, folder: string, tree: Listing = new Map()): Promise<void> {
    Deno.mkdirSync(folder, { recursive: true });
    const files: Listing = new Map();
    for (const [file, content] of overlay) {
      if (typeof content === "string") files.set(file, content);
      else if (content) writeContent(`${folder}/${file}`, modeIn(tree.get(file) ?? ""), content);
    }
    const lost = await this.write(files, folder);
    const misnamed = [...overlay.keys()].filter((it) =>
      it.includes("\ufffd") && !lstat(`${this.root}/${it}`)
    );
    if (misnamed.length > 0) {
      const message = `Cannot write another version of ${listSome(misnamed)}: the name is not UTF-8`;
      throw new GoalError("invalid-input", message, "Rename it in a commit of its own");
    }
    if (lost.length === 0) return;
    throw new GoalError(
      "not-found",
      `The needed version of ${listSome(lost)} is not to be found`,
      "Fetch what this clone lacks, with `git fetch --refetch` or `git submodule update --init`",
    );
  }

  /** Writes as many of `files` as can be found into `folder`, as they lay or would lie on disk. Gives the rest. */
  async write(files: Listing, folder: string): Promise<string[]> {
    const byRepository = new Map<string, Listing>();
    for (const [file, entry] of files) {
      if (await this.writeCopy(entry, `${folder}/${file}`)) continue;
      const top = nearest(path.dirname(`${this.root}/${file}`), (it) => hasRepository(it, lstat));
      if (!top) continue;
      if (!byRepository.has(top)) byRepository.set(top, new Map());
      byRepository.get(top)!.set(path.relative(top, `${this.root}/${file}`), entry);
    }
    for (const [top, blobs] of byRepository) {
      if (top.length < this.root.length && !await isGitTree(this.root)) continue;
      const scratch = Deno.makeTempDirSync({ dir: folder });
      const written = await gitCheckOut(top, blobs, scratch);
      for (const name of [...blobs.keys()].filter((it) => lstat(`${written}/${it}`))) {
        Deno.renameSync(
          `${written}/${name}`,
          makeWay(`${folder}/${path.relative(this.root, `${top}/${name}`)}`),
        );
      }
      Deno.removeSync(scratch, { recursive: true });
    }
    return [...files.keys()].filter((file) => !lstat(`${folder}/${file}`));
  }

  /** Copies are not synced, so a power cut may damage one. Its checksum then fails, and it counts as missing. */
  private async writeCopy(entry: string, file: string): Promise<boolean> {
    const find = (suffix: string) =>
      this.folders.map((folder) => `${folder}/${idOf(entry)}${suffix}`).find((it) => lstat(it)?.size);
    const [packed, plain] = [find(""), find(PLAIN)];
    const bytes = this.made.get(idOf(entry))
      ?? (packed
        && await piped(Deno.readFileSync(packed), new DecompressionStream("gzip")).catch(() => undefined));
    if (bytes) writeContent(file, modeIn(entry), bytes);
    else if (plain) {
      Deno.copyFileSync(plain, makeWay(file));
      Deno.chmodSync(file, permissions(modeIn(entry)));
    }
    return !!(bytes || plain);
  }
}
