// The home holds everything that is private. It is `goal/` in git's common directory, which all worktrees share and
// which formatters and `git clean` do not reach. Outside git, or where that cannot be written, `.goal/` stands in.
import path from "path-browserify";
import type { Contract } from "../../../gen/runtime.ts";
import { findRepository, MAIN_WORKTREE, otherWorktrees, type Repository } from "../../git/repository.ts";
import {
  ensureFolder,
  makeFolders,
  removeTree,
  replaceFile,
  replaceUnsynced,
  temporaryName,
  writeLargeTree,
} from "../../system/durable.ts";
import { conform } from "../../system/formats/conform.ts";
import { type Lock, lockFolder, lockFolderNow } from "../../system/locks.ts";
import { sortedSet } from "../../system/text.ts";
import { STATE_FOLDER, Workspace } from "../../system/workspace.ts";

/** `.goal/` hides itself from git and from Prettier. */
export const LOCAL_SETTINGS = { ".gitignore": "*\n", ".prettierrc": `{ "requirePragma": true }\n` };

/** The folder of safety copies. */
export const SAFETY_COPIES = "copies";

/** Stands in for a worktree's name in the safety copy of a workspace goal, which all worktrees share. */
export const EVERY_WORKTREE = "all";

const READ_ONLY = /\(os error (1|13|30)\)/;
const DOCUMENT_BYTES = 64 * 1024 * 1024;

export class Home {
  readonly repository?: Repository;
  /** The home proper, in git. */
  readonly shared?: string;
  readonly worktree: string;
  /** Files under `.goal/` that git tracks. They came from someone else, so they are not read as local state. */
  foreign: ReadonlySet<string> = new Set();
  /** The other worktrees whose `.goal/` could not be folded in. */
  unfolded: Home[] = [];
  private writable?: boolean;
  private occupancy?: Lock;

  constructor(readonly ws: Workspace) {
    const repository = this.repository = findRepository(ws);
    this.worktree = repository?.worktree ?? MAIN_WORKTREE;
    if (!repository) return;
    const inner = path.relative(repository.top, ws.root);
    this.shared = `${repository.common}/goal${inner && `/workspaces/${encodeURIComponent(inner)}`}`;
  }

  /** `.goal/` in this workspace. */
  get local(): string {
    return this.ws.resolve(STATE_FOLDER, this.ws.root);
  }

  /** Whether the shared home can be written. A sandbox may make `.git` read-only. */
  get canShare(): boolean {
    if (!this.shared) return false;
    try {
      if (this.writable === undefined) {
        const probe = `${this.shared}/${temporaryName(this.ws)}`;
        makeFolders(this.ws, probe);
        this.ws.disk.remove(probe);
      }
      return this.writable ??= true;
    } catch (error) {
      if (!READ_ONLY.test(Object(error).message)) throw error;
      return this.writable = false;
    }
  }

  /** This workspace and the same folder in other worktrees, where they have a `.goal/` to move into the shared home. */
  withLocalFolders(): string[] {
    const { ws, repository } = this;
    if (!repository) return [];
    const inner = path.relative(repository.top, ws.root);
    return [ws.root, ...otherWorktrees(ws, repository).map((top) => path.join(top, inner))]
      .filter((root) => ws.disk.stat(`${root}/${STATE_FOLDER}`)?.isDirectory);
  }

  /** Where `name` is present, `.goal/` first: what it holds is newer, until it has been folded in. */
  find(name: string): string[] {
    const isLocal = this.ws.disk.stat(`${this.ws.root}/${STATE_FOLDER}/${name}`) && !this.foreign.has(name);
    return [
      ...isLocal ? [this.ws.resolve(name, this.local)] : [],
      ...this.shared && this.ws.disk.stat(`${this.shared}/${name}`) ? [`${this.shared}/${name}`] : [],
    ];
  }

  /** The entries of a folder in both places, sorted. */
  names(folder: string): string[] {
    const entries = this.find(folder).flatMap((place) => this.ws.disk.list(place));
    return sortedSet(entries.map(({ name }) => name))
      .filter((name) => name[0] !== "." && !this.foreign.has(`${folder}/${name}`));
  }

  /** Where to write `name`. */
  path(name: string): string {
    return this.canShare ? `${this.shared}/${name}` : this.localPath(name);
  }

  /** Creates a folder that can be written, durably, and gives its path. */
  ensure(name: string): string {
    const folder = path.join(this.path(name));
    ensureFolder(this.ws, folder, this.canShare ? this.repository!.common : this.ws.root);
    return folder;
  }

  /** A JSON document. One that is damaged counts as missing, as it is only an observation. */
  read<T>(name: string, contract: Contract<T>): T | undefined {
    try {
      const [file] = this.find(name);
      const bytes = file && this.ws.disk.stat(file)?.isFile && this.ws.disk.read(file, DOCUMENT_BYTES);
      const value = bytes
        && conform(JSON.parse(new TextDecoder().decode(bytes)), contract.shape, { keepZero: true });
      return contract.validate(value) ? value : undefined;
    } catch (error) {
      if (error instanceof SyntaxError || error instanceof Deno.errors.NotFound) return undefined;
      throw error;
    }
  }

  write(name: string, value: unknown): void {
    this.writeText(name, `${JSON.stringify(value)}\n`);
  }

  /** Like `writeText`, but with no sync: a power cut may lose the file, or tear it. */
  writeCache(name: string, text: string): void {
    const file = this.path(name);
    makeFolders(this.ws, path.dirname(file));
    replaceUnsynced(this.ws, file, text);
    this.dropLocal(name);
  }

  /** Writes many documents into one folder, each all or nothing. */
  async writeAll(folder: string, documents: ReadonlyMap<string, unknown>): Promise<void> {
    const { ws } = this;
    if (documents.size <= 1) {
      return documents.forEach((value, name) => this.write(`${folder}/${name}`, value));
    }
    const place = this.ensure(folder);
    const stage = `${place}/${temporaryName(ws)}`;
    const texts = [...documents].map(([name, value]) => [name, `${JSON.stringify(value)}\n`] as const);
    await writeLargeTree(ws, stage, new Map(texts));
    for (const name of documents.keys()) ws.disk.rename(`${stage}/${name}`, `${place}/${name}`);
    ws.disk.remove(stage);
    ws.disk.sync(place);
  }

  writeText(name: string, text: string): void {
    replaceFile(this.ws, `${this.ensure(path.dirname(name))}/${path.basename(name)}`, text);
    this.dropLocal(name);
  }

  /**
   * Removes a document. A sandbox cannot remove from the shared home, so callers that must end one overwrite it
   * instead.
   */
  remove(name: string): void {
    for (const file of this.find(name)) {
      if (file !== `${this.shared}/${name}` || this.canShare) removeTree(this.ws, file);
    }
  }

  /** Keeps every other process, in any worktree, from creating, linking or claiming a goal. */
  lock(): Promise<Lock> {
    return lockFolder(this.ws, this.repository?.common ?? this.ws.root, true);
  }

  /** Keeps `.goal/` from being folded away while this command may use it. */
  async occupy(): Promise<void> {
    try {
      this.occupancy = await lockFolder(this.ws, this.local, false);
    } catch (error) {
      if (this.ws.failure(error).code !== "not-found") throw error;
    }
  }

  close(): void {
    this.occupancy?.release();
  }

  /** `.goal/` is read first, so what it holds must not outlast a write to the shared home. */
  private dropLocal(name: string): void {
    if (this.canShare && !this.foreign.has(name)) removeTree(this.ws, `${this.local}/${name}`);
  }

  private localPath(name: string): string {
    const { ws, local } = this;
    while (this.shared && !this.occupancy) {
      makeFolders(ws, local);
      this.occupancy = lockFolderNow(ws, local);
    }
    makeFolders(ws, local);
    for (const [file, text] of Object.entries(LOCAL_SETTINGS)) {
      if (!ws.disk.stat(`${local}/${file}`)) replaceFile(ws, `${local}/${file}`, text);
    }
    return ws.resolve(name, local);
  }
}
