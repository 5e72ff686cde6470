// Working out what each file should hold. Nothing is written here.
import path from "path-browserify";
import { contract } from "../../../gen/records/setup-receipt.ts";
import type { SetupHost, SetupReceipt } from "../../../gen/types.ts";
import { digest } from "../../system/digest.ts";
import { refuseAll } from "../../system/errors.ts";
import { decodeJson } from "../../system/formats/validate.ts";
import { readInput } from "../../system/input.ts";
import { withLf } from "../../system/text.ts";
import type { Workspace } from "../../system/workspace.ts";
import { type HostFiles, localFolder } from "./hosts.ts";
import { prettyJson } from "./json.ts";

/** A file's text now and afterwards. No text means no file. */
export interface FileEdit {
  path: string;
  before?: string;
  after?: string;
  /** For a new file. One that exists keeps its own. */
  mode?: number;
}

/** A file of the host's, and how to put our part in and take it out. */
interface Target {
  path: string;
  install(text: string | undefined): string;
  uninstall(text: string): string | undefined;
}

const FILE_BYTES = 16 * 1024 * 1024;
const SKILL_FOLDER = /\/goal-ledger(\/|$)/;

/** The folders that lead to a file, innermost first. */
export function parentsOf(file: string): string[] {
  const folder = path.dirname(file);
  return folder === "." ? [] : [folder, ...parentsOf(folder)];
}

export class Installer {
  private readonly receiptPath: string;
  private readonly receipt: SetupReceipt;
  private readonly targets: Target[];

  constructor(private readonly ws: Workspace, private readonly host: SetupHost, files: HostFiles) {
    this.receiptPath = `${localFolder(host)}/receipt.json`;
    const text = this.read(this.receiptPath);
    this.receipt = text === undefined
      ? { files: [], folders: [] }
      : decodeJson(text, this.receiptPath, {
        contract,
        problems: () => [],
        hint: "Delete it, and try again",
      });
    const pages = Object.entries(files.pages).map(([path, page]) => this.page(path, page));
    this.targets = [...files.settings, ...pages];
  }

  /** `launcher` is the script to start goal with, if one is needed. */
  installation(launcher: string | undefined): FileEdit[] {
    // A file that is as we left it is written afresh, since the way to start goal may have changed.
    const edits = this.edits((target, text) => {
      const entry = text === undefined ? undefined : this.untouched(target.path, text);
      return target.install(entry ? entry.original?.text : text);
    });
    const local = launcher ? [this.localFile("goal", launcher, 0o755)] : [];
    if (edits.length === 0 && local.every(({ before, after }) => before === after)) return [];

    const earlier = (path: string) => this.receipt.files.find((it) => it.path === path);
    const written = edits.map(({ path, before, after }) => {
      const target = this.targets.find((it) => it.path === path)!;
      const text = before !== undefined && earlier(path) ? this.withoutOurs(target, before) : before;
      return { path, written: digest(after!), original: text === undefined ? undefined : { text } };
    });
    const missing = [this.receiptPath, ...edits.map(({ path }) => path)].flatMap(parentsOf)
      .filter((folder) => !this.ws.disk.stat(`${this.ws.root}/${folder}`));
    const receipt: SetupReceipt = {
      files: [...this.receipt.files.filter(({ path }) => !edits.some((it) => it.path === path)), ...written],
      folders: [...new Set([...this.receipt.folders, ...missing])],
    };
    // Write the receipt first, so that a cut-short run can be undone. It is private, as it copies the settings.
    return [
      this.localFile(".gitignore", "*\n"),
      this.localFile("receipt.json", `${prettyJson(receipt)}\n`, 0o600),
      ...local,
      ...edits,
    ].filter(({ before, after }) => before !== after);
  }

  /** Leaves each file that another of `hosts` still uses, as hosts may share a file or a folder through a symlink. */
  removal(hosts: readonly HostFiles[]): FileEdit[] {
    const real = (path: string) => this.ws.real(`${this.ws.root}/${path}`);
    const own = new Set(this.targets.map(({ path }) => real(path)));
    const isSetUp = ({ settings }: HostFiles) =>
      settings.some((file) => !own.has(real(file.path)) && this.holdsEntries(file));
    const inUse = new Set(
      hosts.filter(isSetUp).flatMap((
        { settings, pages },
      ) => [...settings.map(({ path }) => path), ...Object.keys(pages)]).map(real),
    );
    const local = ["goal", "receipt.json", ".gitignore"].map((name) => this.localFile(name, undefined));
    return [
      ...this.edits((target, text) =>
        text === undefined || inUse.has(real(target.path)) ? text : this.withoutOurs(target, text)
      ),
      ...local.filter(({ before }) => before !== undefined),
    ];
  }

  /** Whether to remove a folder once it is empty. With no receipt, as in a fresh clone, all of them are. */
  madeFolder(folder: string): boolean {
    return this.receipt.files.length === 0 || this.receipt.folders.includes(folder)
      || SKILL_FOLDER.test(folder);
  }

  /** Whether a host's file holds our entries. One that cannot be read or parsed counts as not holding them. */
  private holdsEntries(file: Target): boolean {
    try {
      const text = this.read(file.path);
      return text !== undefined && file.uninstall(text) !== text;
    } catch {
      return false;
    }
  }

  private read(name: string): string | undefined {
    const file = this.ws.resolve(name, this.ws.root);
    return this.ws.disk.stat(file) && readInput(this.ws, name, FILE_BYTES, this.ws.root);
  }

  private localFile(name: string, after: string | undefined, mode?: number): FileEdit {
    const path = `${localFolder(this.host)}/${name}`;
    return { path, before: this.read(path), after, mode };
  }

  /** The receipt's entry for a file, if the file is still as we wrote it. */
  private untouched(path: string, text: string): SetupReceipt["files"][number] | undefined {
    return this.receipt.files.find((it) => it.path === path && it.written === digest(text));
  }

  private withoutOurs(target: Target, text: string): string | undefined {
    const entry = this.untouched(target.path, text);
    return entry ? entry.original?.text : target.uninstall(text);
  }

  /** A file that we write whole. If the user has edited it, it is left alone with a warning. */
  private page(path: string, page: string): Target {
    const keep = (text: string): string => {
      this.ws.system.warn(
        `Kept ${path}, which differs from this version's. Delete it if you made no changes`,
      );
      return text;
    };
    return {
      path,
      install: (text) => text === undefined ? page : withLf(text) === page ? text : keep(text),
      uninstall: (text) => withLf(text) === page ? undefined : keep(text),
    };
  }

  private edits(edit: (target: Target, text: string | undefined) => string | undefined): FileEdit[] {
    const problems: string[] = [];
    const changes = this.targets.flatMap((target) => {
      const before = this.read(target.path);
      try {
        const after = edit(target, before);
        return after === before ? [] : [{ path: target.path, before, after }];
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
        problems.push(`Cannot edit ${target.path}: ${error.message}`);
        return [];
      }
    });
    refuseAll("invalid-input", problems, "Nothing was changed. Correct the file, and try again");
    return changes;
  }
}
